"""Rewords a refusal, which names a request's fields, in the options that the user typed."""

import re
from typing import Any

from cuecard.cli.help import label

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
# What stands in quotes is the user's own text.
_QUOTED = r"""(?<!\w)'[^']*'|"[^"]*"|"""
_FIELD = re.compile(
    _QUOTED + r"(?:^|(?<=; ))([a-z_]+)((?:\.\w+)*): |(?<![\w/.-])`?([a-z]+_[a-z_]+)`?"
)
_PLAIN = {
    r"(?:Input|String|List|Value|Dictionary) should": "it should",
    r"Field required": "it is missing",
    r"Extra inputs are not permitted": "there is no such field",
    r"it should have at least 1 character\b": "it is empty",
    r"it should be less than or equal to": "it should be at most",
    r"it should be greater than or equal to": "it should be at least",
    r"it should match pattern '.*'": "it has characters that are not allowed",
    r"it should be a valid dictionary[^.;]*": "it should be a JSON object",
    r"it should be a valid datetime[^.;]*": "give a day such as 2026-03-02, a time, or a span: 2w",
}


def in_words_of(parameters: list[Any], message: str) -> str:
    typed: dict[str, str] = {}
    for each in parameters:
        name = label(each).partition(",")[0]
        typed |= {each.name: name, name.lstrip("-").replace("-", "_").lower(): name}
    for field, name in _FIELDS_WITH_OTHER_NAMES.items():
        if name in typed:
            typed.setdefault(field, typed[name])

    def reworded(found: re.Match[str]) -> str:
        field, inner, mentioned = found.groups()
        if field in typed:
            parts = ", ".join(part for part in inner.split(".") if part and not part.isdigit())
            return f"{typed[field]} ({parts}): " if parts else f"{typed[field]}: "
        return typed.get(mentioned, found[0])

    for pattern, plain in _PLAIN.items():
        message = re.sub(f"(?<=: ){pattern}", plain, message)
    message = re.sub(r" after validation|, unable to parse[^.;]*", "", message)
    return _FIELD.sub(reworded, message)
