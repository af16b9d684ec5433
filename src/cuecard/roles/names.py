"""What a role may be called."""

import re
import unicodedata

from cuecard.errors import InvalidError

_LONGEST = 80
_NOT_A_WORD = re.compile(r"[^\w-]")


def composed(name: str) -> str:
    """Return a name in Unicode's NFC, since macOS spells folder names with separate accents."""
    return unicodedata.normalize("NFC", name.strip())


def is_role_id(name: str) -> bool:
    # `\w` lacks the combining marks that Indic and other scripts write their vowels with.
    others = _NOT_A_WORD.findall(name)
    marks_only = all(unicodedata.category(sign) in ("Mn", "Mc") for sign in others)
    return 0 < len(name) <= _LONGEST and marks_only


def role_id(name: str) -> str:
    if not is_role_id(composed(name)):
        raise InvalidError(
            f"id: {name[:_LONGEST]!r} cannot name a role."
            f" Use up to {_LONGEST} letters, digits, `_` and `-`."
        )
    return composed(name)
