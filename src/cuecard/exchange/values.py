"""Parses numbers, flags, lists and dates as people and spreadsheets write them."""

import json
import re
import unicodedata
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from cuecard.clock import end_of_day
from cuecard.errors import InvalidError
from cuecard.masking import excerpt, mask
from cuecard.schema.exchange import DateOrder

_YES = {"true", "yes", "y", "1", "x", "on", "wahr", "vrai", "verdadero", "ja"}
_NO = {"false", "no", "n", "0", "off", "falsch", "faux", "falso", "nein"}
_NOTHING = {"", "-", "--", "–", "—", "n/a", "na", "#n/a", "nan", "null", "none", "\\n"}

_SHORT_DATE = re.compile(r"(\d{1,2})([./-]) ?(\d{1,2})\2 ?(\d{4}|\d{2})(?!\d)")
_TIME = re.compile(r"(?i)\d[:t]\d|\d ?am\b|\d{9}")
_SPREADSHEET_DAY_ZERO = datetime(1899, 12, 30, tzinfo=UTC)
_SPREADSHEET_DAYS = (25_569, 73_051)  # 1970 to 2100
_EPOCH_SECONDS = (3e8, 4.2e9)  # 1979 to 2103


def key(name: object) -> str:
    """Return a field's name in snake case: `Created At` and `createdAt` give `created_at`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name))
    if not spaced.isascii():
        spaced = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", spaced))
    return "_".join(re.findall(r"[^\W_]+", spaced.casefold()))


def is_blank(value: Any) -> bool:
    """Return True for a value that means "none", such as `n/a`. Do not ask it of free text."""
    return value is None or (isinstance(value, str) and value.strip().casefold() in _NOTHING)


def invalid_value(name: str, value: Any, problem: str) -> InvalidError:
    """Return an error that names the field, the masked value and the problem."""
    return InvalidError(f"{name}: {excerpt(str(value), 40)!r} {problem}.")


def text(name: str, value: Any) -> str:
    if isinstance(value, dict | list | bool):
        raise invalid_value(name, value, "is not text. Give it as one string")
    return "" if value is None else str(value)


def word(name: str, value: Any) -> str:
    """Return one word in lower case, without a final full stop."""
    return unicodedata.normalize("NFKC", text(name, value)).strip().rstrip(".").casefold()


def fraction(name: str, value: Any) -> float:
    """Parse a number from 0 to 1, or a percentage. A comma in it can only be a decimal one."""
    written = "".join(unicodedata.normalize("NFKC", str(value)).split()).lstrip("'")
    try:
        number = float(written.removesuffix("%").replace(",", "."))
    except ValueError:
        number = -1
    number /= 100 if written.endswith("%") else 1
    if not 0 <= number <= 1:
        raise invalid_value(name, value, "is not a number from 0 to 1. Write it as 0.8 or 80%")
    return number


def count(name: str, value: Any) -> int:
    whole = re.fullmatch(r"\+?([0-9]{1,9})(?:[.,]0{1,2})?", str(value).strip())
    if not whole:
        raise invalid_value(name, value, "is not a whole number. Write it with digits alone")
    return int(whole[1])


def flag(name: str, value: Any) -> bool:
    written = word(name, str(value))
    if written not in _YES | _NO:
        raise invalid_value(name, value, "is neither true nor false. Write one of the two")
    return written in _YES


def items(name: str, value: Any, separators: str = "\n") -> list[Any]:
    """Return the items of a list, of a list written as JSON, or of a text with `separators`."""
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
    """Return one item for each line.

    No-break spaces become spaces, or a command that was pasted from a page would never match.
    """
    value = value.replace("\xa0", " ") if isinstance(value, str) else value
    return [text(name, item) for item in items(name, value)]


def example(name: str, value: Any) -> list[str]:
    """Return examples of output. One may have many lines, so only a real list gives several."""
    return [text(name, item) for item in items(name, value, "\0")]


def labels(name: str, value: Any) -> list[str]:
    """Return the tags or keywords of a list or of one separated text."""
    found = [text(name, item).strip(" ") for item in items(name, value, ",;|\n，、；")]
    return [label for label in found if label]


def globs(name: str, value: Any) -> list[str]:
    """Return the globs of a list or a text. A comma in braces, as in `*.{ts,tsx}`, is kept."""
    found = items(name, value, "\0")
    if isinstance(value, str) and found == [value.strip()]:
        found = re.findall(r"(?:\{[^{}]*\}|[^,;\n])+", value)
    return [glob for item in found if (glob := text(name, item).strip())]


def parse_time(name: str, value: Any, order: DateOrder | None = None) -> datetime:
    """Parse a date or a time into UTC, which is also the zone of one that names none.

    A date that can be read in two ways is refused, unless `order` settles it. An expiry that
    names a day and no time lasts to the end of that day here.
    """
    try:
        found = _parse_date(name, value, order)
        if name.startswith("expires") and found.time() == time() and not _TIME.search(str(value)):
            found = end_of_day(found.date())
        return found.astimezone(UTC) if found.tzinfo else found.replace(tzinfo=UTC)
    except (ValueError, OverflowError, OSError):
        raise invalid_value(name, value, "is not a whole date. Write it as 2026-03-02") from None


def evident_date_order(value: str) -> DateOrder | None:
    """Return the order of day and month if the date allows only one, as 25/03/2026 does."""
    short = _SHORT_DATE.match(value.strip())
    if not short or len(short[4]) < 4 or (int(short[1]) > 12) == (int(short[3]) > 12):
        return None
    return "day-first" if int(short[1]) > 12 else "month-first"


def _parse_date(name: str, value: Any, order: DateOrder | None) -> datetime:
    if isinstance(value, datetime):
        return value
    if isinstance(value, date):
        return datetime(value.year, value.month, value.day, tzinfo=UTC)
    written = unicodedata.normalize("NFKC", str(value)).strip().lstrip("'")
    if re.fullmatch(r"\d+(?:[.,]\d+)?", written) and len(written) != 8:
        return _date_from_number(float(written.replace(",", ".")))
    try:
        return datetime.fromisoformat(written)
    except ValueError:
        written = re.sub(r"(\d{4})年(\d\d?)月(\d\d?)日", r"\1-\2-\3 ", written)
    if short := _SHORT_DATE.match(written):
        first, second, year = int(short[1]), int(short[3]), int(short[4])
        order = order or evident_date_order(written) or ("day-first" if short[2] == "." else None)
        if not order and (first != second or year < 100):
            advice = "Add --dates day-first or --dates month-first"
            raise invalid_value(name, value, f"can be read in more than one way. {advice}")
        day, month = (first, second) if order == "day-first" else (second, first)
        whole_year = year if year >= 100 else year + (1900 if year >= 70 else 2000)
        written = f"{date(whole_year, month, day)} {written[short.end() :]}"
    return _parse_spelled_date(written)


def _parse_spelled_date(written: str) -> datetime:
    from dateutil import parser  # It is slow to load, and the briefing imports this module.

    # dateutil reads GMT+2 as POSIX does, as two hours behind. People mean ahead.
    written = re.sub(r"(?:GMT|UTC)(?=[+-]\d)", "", re.sub(r"\([A-Za-z ]{6,}\)$", "", written))
    # It also fills a missing part from a default, which two defaults expose.
    one, other = (
        parser.parse(written, default=default, tzinfos=_zone_offset)
        for default in (datetime(2001, 1, 1, tzinfo=UTC), datetime(2004, 3, 3, tzinfo=UTC))
    )
    year_first = re.match(r"\d{4}\D(\d\d?)\D", written)
    if one != other or (year_first and int(year_first[1]) != one.month):
        raise ValueError(written)
    return one


def _zone_offset(name: str | None, offset: int | None) -> int:
    """Return a zone's offset. An abbreviation is refused: CST, for one, names several zones."""
    if name and offset is None:
        raise ValueError(name)
    return offset or 0


def _date_from_number(number: float) -> datetime:
    if _SPREADSHEET_DAYS[0] <= number <= _SPREADSHEET_DAYS[1]:
        return _SPREADSHEET_DAY_ZERO + timedelta(seconds=round(number * 86_400))
    for seconds in (number, number / 1000):
        if _EPOCH_SECONDS[0] <= seconds <= _EPOCH_SECONDS[1]:
            return datetime.fromtimestamp(seconds, UTC)
    raise ValueError(number)


def is_id(text: str) -> bool:
    """Return True if a card may have this id. One that holds a secret is stored nowhere."""
    return re.fullmatch(r"[A-Za-z0-9_-]{1,120}", text) is not None and mask(text) == text
