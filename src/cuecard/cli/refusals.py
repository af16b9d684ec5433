"""Names a refused field by the option that the user typed."""

from typing import Any

from cuecard.cli.help import label
from cuecard.refusals import reworded

_FIELDS_WITH_OTHER_NAMES = {
    "expires_at": "expires",
    "summary": "title",
    "detail": "content",
    "author": "as",
    "artifact": "text",
    "files": "file",
    "id": "role",
    "name": "role",
}


def in_words_of(parameters: list[Any], message: str) -> str:
    typed: dict[str, str] = {}
    for each in parameters:
        name = label(each).partition(",")[0]
        typed |= {each.name: name, name.lstrip("-").replace("-", "_").lower(): name}
    for field, name in _FIELDS_WITH_OTHER_NAMES.items():
        if name in typed:
            typed.setdefault(field, typed[name])
    return reworded(message, typed)
