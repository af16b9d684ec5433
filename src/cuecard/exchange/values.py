"""Numbers, lists and flags as people and spreadsheets write them."""

import json
import re
import unicodedata
from typing import Any

from cuecard.errors import InvalidError
from cuecard.masking import excerpt

_YES = {"true", "yes", "y", "1", "x", "on", "wahr", "vrai", "verdadero", "ja"}
_NO = {"false", "no", "n", "0", "off", "falsch", "faux", "falso", "nein"}
_NOTHING = {"", "-", "--", "–", "—", "n/a", "na", "#n/a", "nan", "null", "none", "\\n"}


def key(name: object) -> str:
    """`Created At`, `created-at` and `createdAt` all give `created_at`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name))
    if not spaced.isascii():
        spaced = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", spaced))
    return "_".join(re.findall(r"[^\W_]+", spaced.casefold()))


def is_blank(value: Any) -> bool:
    """Whether a value that is not free text stands for nothing."""
    return value is None or (isinstance(value, str) and value.strip().casefold() in _NOTHING)


def refusal(name: str, value: Any, problem: str) -> InvalidError:
    return InvalidError(f"{name}: {excerpt(str(value), 40)!r} {problem}.")


def text(name: str, value: Any) -> str:
    if isinstance(value, dict | list | bool):
        raise refusal(name, value, "is not text. Give it as one string")
    return "" if value is None else str(value)


def word(name: str, value: Any) -> str:
    return unicodedata.normalize("NFKC", text(name, value)).strip().rstrip(".").casefold()


def fraction(name: str, value: Any) -> float:
    """From 0 to 1, so a comma can only be a decimal one."""
    written = "".join(unicodedata.normalize("NFKC", str(value)).split()).lstrip("'")
    try:
        number = float(written.removesuffix("%").replace(",", "."))
    except ValueError:
        number = -1
    number /= 100 if written.endswith("%") else 1
    if not 0 <= number <= 1:
        raise refusal(name, value, "is not a number from 0 to 1. Write it as 0.8 or 80%")
    return number


def count(name: str, value: Any) -> int:
    whole = re.fullmatch(r"\+?([0-9]{1,9})(?:[.,]0{1,2})?", str(value).strip())
    if not whole:
        raise refusal(name, value, "is not a whole number. Write it with digits alone")
    return int(whole[1])


def flag(name: str, value: Any) -> bool:
    written = word(name, str(value))
    if written not in _YES | _NO:
        raise refusal(name, value, "is neither true nor false. Write one of the two")
    return written in _YES


def items(name: str, value: Any, separators: str = "\n") -> list[Any]:
    """A list, a list written as JSON, or one text with `separators` between its items."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            value = value.strip()
    if isinstance(value, str):
        return [part.strip() for part in re.split(f"[{separators}]", value) if part.strip()]
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def lines(name: str, value: Any) -> list[str]:
    """A command that was pasted from a page may have no-break spaces, and would never match."""
    value = value.replace("\xa0", " ") if isinstance(value, str) else value
    return [text(name, item) for item in items(name, value)]


def example(name: str, value: Any) -> list[str]:
    """One example of output may have many lines, so only a real list has several."""
    return [text(name, item) for item in items(name, value, "\0")]


def labels(name: str, value: Any) -> list[str]:
    found = [text(name, item).strip(" ") for item in items(name, value, ",;|\n，、；")]
    return [label for label in found if label]


def globs(name: str, value: Any) -> list[str]:
    """A comma inside braces, as in `*.{ts,tsx}`, separates nothing."""
    found = items(name, value, "\0")
    if isinstance(value, str) and found == [value.strip()]:
        found = re.findall(r"(?:\{[^{}]*\}|[^,;\n])+", value)
    return [glob for item in found if (glob := text(name, item).strip())]
