"""The secrets that open the loopback port. They survive a restart."""

import hmac
import secrets

from cuecard.edge.files import read_fields, write_fields
from cuecard.edge.home import Home


def load_token(home: Home) -> str:
    token = read_fields(home.token).get("token")
    if not token:
        token = f"cct_{secrets.token_hex(24)}"
        write_fields(home.token, token=token)
    return token


def rabi_token(token: str) -> str:
    """Opens only the routes that RabiRoute's plugin calls, since it stands in a URL."""
    return f"cct_{hmac.new(token.encode(), b'rabi', 'sha256').hexdigest()[:32]}"


def is_equal(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode("utf-8", "replace"), expected.encode())
