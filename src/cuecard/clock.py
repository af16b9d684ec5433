"""Time, passed around as a function so that lifecycles can be tested without waiting."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta

from cuecard.errors import InvalidError

Clock = Callable[[], datetime]

_SPAN = r"(?:in |\+)?(\d{1,5}) ?(y|mo|w|d|h|min)(?:(?:ear|nth|eek|ay|our|ute)s?)?"
_UNITS = (("y", 365 * 86400), ("mo", 30 * 86400), ("d", 86400), ("h", 3600), ("min", 60))


def system_clock() -> datetime:
    return datetime.now(UTC)


def from_epoch(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def age(then: datetime, now: datetime) -> str:
    """Return how long ago `then` was, such as `3d ago`."""
    seconds = (now - then).total_seconds()
    for unit, length in _UNITS:
        if seconds >= length:
            return f"{int(seconds // length)}{unit} ago"
    return "just now"


def end_of_day(day: date) -> datetime:
    """Return the last second of a day in this machine's time zone."""
    return datetime.combine(day, time(23, 59, 59)).astimezone()


def typed_expiry(text: str | None) -> str | None:
    """Return, with its offset, an expiry that a person typed.

    A time without an offset is local, a date lasts to its end, and `2w` counts from now. Anything
    else is returned as it is, for the request to refuse.
    """
    written = (text or "").strip()
    with suppress(ValueError, OverflowError, OSError):
        if span := re.fullmatch(_SPAN, written.lower()):
            seconds = int(span[1]) * dict(_UNITS, w=7 * 86400)[span[2]]
            return (system_clock() + timedelta(seconds=seconds)).isoformat()
        if len(written) <= len("2026-03-02"):
            return end_of_day(date.fromisoformat(written)).isoformat()
        return datetime.fromisoformat(written).astimezone().isoformat()
    if re.fullmatch(r"\d{1,5}", written):  # It would be taken for seconds since 1970.
        raise InvalidError("expires_at: give a day such as 2026-03-02, a time, or a span: 2w.")
    return text
