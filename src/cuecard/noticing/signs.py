"""Weighs the signs, listed in `signs.toml`, that a sentence states a rule or asks to save one."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

ENOUGH_POINTS = 3

_LETTER = "[0-9a-z_ß-ɏа-ї]"  # Latin and Cyrillic. In other scripts a word may end anywhere.
_NOT_INSIDE_A_WORD = rf"(?:(?<!{_LETTER})|(?!{_LETTER}))"
_CODE_SPAN = re.compile(r"`([^`]+)`")
_READ_OF_A_SENTENCE = 500
_BARE_CONTRACTION = re.compile(r"\b(do|does|did|is|are|should|must|was|were)nt\b")


@dataclass(frozen=True, slots=True)
class Sign:
    name: str
    points: int
    patterns: tuple[tuple[re.Pattern[str], ...], ...]
    """The sign shows if every pattern of one group is found."""
    asks: bool = False
    """It marks a request to save something."""
    lasting: bool = False
    """It says plainly that the sentence holds later too."""
    orders: bool = False
    """It shows that the sentence tells someone what to do."""

    @property
    def is_passing(self) -> bool:
        """Whether it says that the sentence holds only for the moment."""
        return self.points <= -ENOUGH_POINTS


def signs_in(sentence: str) -> list[Sign]:
    """Return the signs in a sentence's start. The patterns are too slow for a long text."""
    start = sentence[:_READ_OF_A_SENTENCE]
    text = _BARE_CONTRACTION.sub(r"\1n't", start.lower().replace("’", "'").replace("*", ""))
    text = _CODE_SPAN.sub(lambda span: span[1] if span[1].endswith(".md") else "code", text)
    return [
        sign
        for sign in all_signs()
        if any(all(pattern.search(text) for pattern in group) for group in sign.patterns)
    ]


@cache
def all_signs() -> tuple[Sign, ...]:
    table = tomllib.loads(files(__package__).joinpath("signs.toml").read_text(encoding="utf-8"))
    words = {name: text.replace("\n", "") for name, text in table["words"].items()}

    def compiled(pattern: str) -> re.Pattern[str]:
        pattern = re.sub(r"\{([a-z]+)\}", lambda name: f"(?:{words[name[1]]})", pattern)
        return re.compile(f"{_NOT_INSIDE_A_WORD}(?:{pattern}){_NOT_INSIDE_A_WORD}")

    signs = []
    for row in table["sign"]:
        patterns = tuple(tuple(map(compiled, each.split(" & "))) for each in row.pop("any"))
        signs.append(Sign(patterns=patterns, **row))
    return tuple(signs)
