"""Cuts a huge hook event down, so that it cannot cost other sessions their deadline.

Parsing JSON holds the interpreter's lock throughout. So the largest events are parsed and cut by
this module run as a program, which reads one from standard input.
"""

import gc
import json
import subprocess
import sys
from itertools import islice
from typing import Any

from cuecard.errors import InvalidError
from cuecard.masking import mask_private
from cuecard.text import head_and_tail

KEPT_BYTES = 256 * 1024
MOST_PARSED_BYTES = 2 * 1024 * 1024

_BYTES_FOR_AN_ITEM = 100
_LONGEST_KEY = 200
_TIMEOUT_S = 10


def cut(value: Any, room: int = KEPT_BYTES) -> Any:
    """Return a JSON value in about `room` characters.

    A text keeps its start and end, and a list its first items. Small fields stay whole.
    """
    if isinstance(value, str) and len(value) > room:
        # The cut could take away the tag that opens a private part.
        return head_and_tail(mask_private(value), room // 2, room // 2, whole_words=True)
    most = max(room // _BYTES_FOR_AN_ITEM, 1)
    if isinstance(value, list):
        return _shared(value[:most], room)
    if isinstance(value, dict):
        keys = list(islice((key for key in value if len(key) <= _LONGEST_KEY), most))
        return dict(zip(keys, _shared([value[key] for key in keys], room), strict=True))
    return value


def cut_aside(body: bytes) -> bytes:
    """Return an event cut by another process."""
    command = [sys.executable, "-I", "-m", __name__]
    try:
        return subprocess.run(
            command, input=body, capture_output=True, check=True, timeout=_TIMEOUT_S
        ).stdout
    except (OSError, subprocess.SubprocessError):
        raise InvalidError(f"Its {len(body)} bytes could not be read as JSON.") from None


def _shared(items: list[Any], room: int) -> list[Any]:
    """Cut the items that are larger than their part of the room, to what the others leave."""
    sizes = [_size(item, room) for item in items]
    small = [size for size in sizes if size * len(items) <= room]
    share = (room - sum(small)) // max(len(items) - len(small), 1)
    return [cut(item, share) if n > share else item for item, n in zip(items, sizes, strict=True)]


def _size(value: Any, most: int) -> int:
    """Return about how long a value is as JSON, but stop counting past `most`."""
    size, waiting = 0, [value]
    while waiting and size <= most:
        each = waiting.pop()
        size += 4 + (len(each) if isinstance(each, str | list | dict) else 0)
        if isinstance(each, list | dict) and size <= most:
            waiting += [*each, *each.values()] if isinstance(each, dict) else each
    return size


if __name__ == "__main__":
    gc.disable()
    event = json.loads(sys.stdin.buffer.read().decode("utf-8-sig", "replace"))
    sys.stdout.buffer.write(json.dumps(cut(event), ensure_ascii=False).encode(errors="replace"))
