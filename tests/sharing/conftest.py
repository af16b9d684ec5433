import pytest

from cuecard.sharing import service
from tests.sharing.people import Person, make_remote


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    """On a busy machine, a save may return before its file is written."""
    monkeypatch.setattr(service, "_WAIT_FOR_FILE_S", 30)


@pytest.fixture
def person(tmp_path):
    remote, people = make_remote(tmp_path), []

    def make(name, url=""):
        people.append(Person(name, remote, url))
        return people[-1]

    yield make
    for each in people:
        each.app.close()


@pytest.fixture
def ada(person):
    ada = person("ada")
    ada.share()
    return ada


@pytest.fixture
def rule(ada):
    """The id of a rule that Ada has pushed."""
    rule = ada.learn("Deploy with make ship", detail="It migrates first.")
    ada.push()
    return rule


@pytest.fixture
def bo(person, rule):
    bo = person("bo")
    bo.share()
    return bo
