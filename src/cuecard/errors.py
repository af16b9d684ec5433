"""Failures that a user or an agent can act on. Each message is one line: cause, then next step."""

from collections.abc import Iterable, Mapping
from typing import Any


class CuecardError(Exception):
    """An expected failure. Anything else that is raised is a bug."""

    status = 400


class InvalidError(CuecardError):
    """The input breaks a rule, and nothing was stored."""

    status = 422


class RefusedError(CuecardError):
    """This caller may not do that."""

    status = 403


class NotFoundError(CuecardError):
    status = 404


class ConflictError(CuecardError):
    """The request does not fit the current state."""

    status = 409


class UnavailableError(CuecardError):
    """Something that Cuecard depends on cannot be used now."""

    status = 503


def from_status(status: int, message: str) -> CuecardError:
    kinds = (InvalidError, RefusedError, NotFoundError, ConflictError, UnavailableError)
    return next((kind for kind in kinds if kind.status == status), CuecardError)(message)


def invalid(problems: Iterable[Mapping[str, Any]]) -> InvalidError:
    """Turn pydantic's `errors()` into one line that names each field and repeats no value."""
    parts = []
    for problem in list(problems)[:5]:
        place = [] if problem["type"] == "json_invalid" else list(map(str, problem["loc"]))
        # FastAPI puts where the field was sent before its name.
        field = ".".join(place[1:] if place[1:] and place[0] in ("body", "query") else place)
        message = str(problem["msg"]).removeprefix("Value error, ")
        parts.append(f"{field}: {message}" if field else message)
    return InvalidError("; ".join(parts).rstrip(".") + ". Correct it and try again.")
