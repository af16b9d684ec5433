"""The `*** Begin Patch` format in which OpenAI's models edit files."""

import re

from cuecard.schema.events import Edit

_HEADER = re.compile(r"\*\*\* (Add File|Update File|Delete File|Move to): (.+)")


def parse_patch(patch: str) -> list[Edit]:
    """One edit per hunk, context lines included, and an empty one for a file without a hunk."""
    hunks: list[tuple[str, list[str], list[str]]] = []
    for line in patch.replace("\r\n", "\n").split("\n"):
        if header := _HEADER.fullmatch(line):
            hunks.append((header[2].strip(), [], []))
        elif line.startswith("*** End Patch"):
            break
        elif hunks:
            path, old, new = hunks[-1]
            if line.startswith("@@") and (old or new):
                hunks.append((path, [], []))
            if line[:1] in ("-", " ", ""):
                old.append(line[1:])
            if line[:1] in ("+", " ", ""):
                new.append(line[1:])
    return [Edit(path, "\n".join(old), "\n".join(new)) for path, old, new in hunks]
