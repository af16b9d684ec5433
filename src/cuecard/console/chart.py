"""The geometry of a small bar chart of days."""

from collections.abc import Sequence
from dataclasses import dataclass

from cuecard.schema.activity import Day

_HEIGHT = 40
_LEAST_HEIGHT = 1


@dataclass(frozen=True, slots=True)
class Bar:
    day: str
    value: int
    height: float


@dataclass(frozen=True, slots=True)
class Chart:
    noun: str
    bars: list[Bar]
    total: int
    height: int = _HEIGHT


def chart(days: Sequence[Day], noun: str) -> Chart:
    """`noun` names a field of `Day`."""
    values = [getattr(day, noun) for day in days]
    scale = _HEIGHT / max(*values, 1)
    bars = [
        Bar(day.day, value, round(max(value * scale, _LEAST_HEIGHT), 1))
        for day, value in zip(days, values, strict=True)
    ]
    return Chart(noun, bars, sum(values))
