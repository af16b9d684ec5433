"""Reads a request's JSON within the limit on nesting."""

import json
from typing import Any

from cuecard.errors import InvalidError

MAX_DEPTH = 100


def parse_json(body: bytes) -> Any:
    """None if it is not JSON. Invalid UTF-8 is replaced, since tool output may hold anything."""
    try:
        value = json.loads(body.decode("utf-8-sig", "replace"))
    except ValueError:
        return None
    except RecursionError:
        raise _too_deep() from None
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        nested = [node for node in level if isinstance(node, dict | list)]
        if not nested:
            return value
        level = [child for n in nested for child in (n.values() if isinstance(n, dict) else n)]
    raise _too_deep()


def may_be_too_deep(body: bytes) -> bool:
    return body.count(b"[") + body.count(b"{") > MAX_DEPTH


def _too_deep() -> InvalidError:
    return InvalidError(f"The JSON is nested more than {MAX_DEPTH} levels deep. Flatten it.")
