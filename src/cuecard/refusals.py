"""Rewords a refusal, which names a request's fields, in the names that the user sees."""

import re
from collections.abc import Mapping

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
    r"it should be a valid integer[^.;]*": "it should be a whole number",
    r"it should match pattern '.*'": "it has characters that are not allowed",
    r"it should be a valid dictionary[^.;]*": "it should be a JSON object",
    r"it should be a valid datetime[^.;]*": "give a day such as 2026-03-02, a time, or a span: 2w",
}


def reworded(message: str, names: Mapping[str, str]) -> str:
    """Return the message in plain words, with each field replaced by its entry in `names`."""

    def named(found: re.Match[str]) -> str:
        field, inner, mentioned = found.groups()
        if field and field + inner in names:
            return f"{names[field + inner]}: "
        if field in names:
            parts = ", ".join(part for part in inner.split(".") if part and not part.isdigit())
            return f"{names[field]} ({parts}): " if parts else f"{names[field]}: "
        return names.get(mentioned, found[0])

    for pattern, plain in _PLAIN.items():
        message = re.sub(f"(?<=: ){pattern}", plain, message)
    message = re.sub(r" after validation|, unable to parse[^.;]*", "", message)
    return _FIELD.sub(named, message)
