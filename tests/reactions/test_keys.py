import pytest

from cuecard.errors import UnavailableError
from cuecard.reactions.gateway import KEYRING, Keys
from tests.support.program import files_holding

keyring = pytest.importorskip("keyring")


class MemoryKeyring(keyring.backend.KeyringBackend):
    priority = 0

    def __init__(self):
        self.entries = {}

    def set_password(self, service, name, password):
        self.entries[service, name] = password

    def get_password(self, service, name):
        return self.entries.get((service, name))

    def delete_password(self, service, name):
        del self.entries[service, name]


@pytest.fixture
def ring(home):
    home.create()
    before = keyring.get_keyring()
    keyring.set_keyring(ring := MemoryKeyring())
    yield ring
    keyring.set_keyring(before)


def test_a_key_goes_into_the_keyring_and_out_again(home, ring):
    assert Keys(home).save("openai", "key-of-mine") == KEYRING
    assert files_holding(home, "key-of-mine") == []
    assert (Keys(home).get("openai"), Keys(home).get("anthropic")) == ("key-of-mine", "")
    Keys(home).forget()
    assert (ring.entries, Keys(home).get("openai")) == ({}, "")


def test_a_keyring_that_lost_the_key_is_named(home, ring):
    Keys(home).save("openai", "key-of-mine")
    ring.entries.clear()
    with pytest.raises(UnavailableError, match="keyring"):
        Keys(home).get("openai")
