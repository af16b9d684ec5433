"""Dates in their many spellings. One that can be read in two ways is refused."""

import re
import unicodedata
from datetime import UTC, date, datetime, timedelta
from typing import Any

from dateutil import parser

from cuecard.exchange.values import refusal
from cuecard.schema.exchange import DateOrder

_SHORT = re.compile(r"(\d{1,2})([./-]) ?(\d{1,2})\2 ?(\d{4}|\d{2})(?!\d)")
_SPREADSHEET_DAY_ZERO = datetime(1899, 12, 30, tzinfo=UTC)
_SPREADSHEET_DAYS = (25_569, 73_051)  # 1970 to 2100
_EPOCH_SECONDS = (3e8, 4.2e9)  # 1979 to 2103


def moment(name: str, value: Any, order: DateOrder | None = None) -> datetime:
    """In UTC. A time without a zone is taken to be in UTC."""
    try:
        found = _parse(name, value, order)
        return found.astimezone(UTC) if found.tzinfo else found.replace(tzinfo=UTC)
    except (ValueError, OverflowError, OSError):
        raise refusal(name, value, "is not a whole date. Write it as 2026-03-02") from None


def order_shown_by(value: str) -> DateOrder | None:
    """The order that a date such as 25/03/2026 proves for its neighbours."""
    short = _SHORT.match(value.strip())
    if not short or len(short[4]) < 4 or (int(short[1]) > 12) == (int(short[3]) > 12):
        return None
    return "day-first" if int(short[1]) > 12 else "month-first"


def _parse(name: str, value: Any, order: DateOrder | None) -> datetime:
    if isinstance(value, datetime):
        return value
    if isinstance(value, date):
        return datetime(value.year, value.month, value.day, tzinfo=UTC)
    written = unicodedata.normalize("NFKC", str(value)).strip().lstrip("'")
    if re.fullmatch(r"\d+(?:[.,]\d+)?", written) and len(written) != 8:
        return _from_number(float(written.replace(",", ".")))
    try:
        return datetime.fromisoformat(written)
    except ValueError:
        written = re.sub(r"(\d{4})年(\d\d?)月(\d\d?)日", r"\1-\2-\3 ", written)
    if short := _SHORT.match(written):
        first, second, year = int(short[1]), int(short[3]), int(short[4])
        order = order or order_shown_by(written) or ("day-first" if short[2] == "." else None)
        if not order and (first != second or year < 100):
            advice = "Add --dates day-first or --dates month-first"
            raise refusal(name, value, f"can be read in more than one way. {advice}")
        day, month = (first, second) if order == "day-first" else (second, first)
        whole_year = year if year >= 100 else year + (1900 if year >= 70 else 2000)
        written = f"{date(whole_year, month, day)} {written[short.end() :]}"
    return _spelled_out(written)


def _spelled_out(written: str) -> datetime:
    # dateutil reads GMT+2 as POSIX does, as two hours behind. People mean ahead.
    written = re.sub(r"(?:GMT|UTC)(?=[+-]\d)", "", re.sub(r"\([A-Za-z ]{6,}\)$", "", written))
    # It also fills a missing part from a default, which two defaults expose.
    one, other = (
        parser.parse(written, default=default, tzinfos=_zone)
        for default in (datetime(2001, 1, 1, tzinfo=UTC), datetime(2004, 3, 3, tzinfo=UTC))
    )
    year_first = re.match(r"\d{4}\D(\d\d?)\D", written)
    if one != other or (year_first and int(year_first[1]) != one.month):
        raise ValueError(written)
    return one


def _zone(name: str | None, offset: int | None) -> int:
    """An abbreviation such as CST names several zones."""
    if name and offset is None:
        raise ValueError(name)
    return offset or 0


def _from_number(number: float) -> datetime:
    if _SPREADSHEET_DAYS[0] <= number <= _SPREADSHEET_DAYS[1]:
        return _SPREADSHEET_DAY_ZERO + timedelta(seconds=round(number * 86_400))
    for seconds in (number, number / 1000):
        if _EPOCH_SECONDS[0] <= seconds <= _EPOCH_SECONDS[1]:
            return datetime.fromtimestamp(seconds, UTC)
    raise ValueError(number)
