"""Reads CSV and TSV as spreadsheets save them, and TRW's CSV export."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from cuecard.errors import InvalidError
from cuecard.exchange.fields import TIMES, field_name
from cuecard.exchange.reading import Found, FoundCard, Note, Skip, SourceReading
from cuecard.exchange.sources.trw import OWN_FIELDS, card_of
from cuecard.exchange.values import evident_date_order, key
from cuecard.schema.cards import Card
from cuecard.schema.exchange import DateOrder
from cuecard.textfile import open_text, read_start

_DELIMITERS = ",;\t|"
_ROWS_ABOVE_HEADER = 30
_LONGEST_HEADER = 20_000
_LONGEST_NAME = 100
_LONGEST_FIELD_NAME = 30
_TOTAL = re.compile(r"(?i)(?:grand |sub)?(?:totals?|sum|summe|gesamt|average|合计)\s*:?")
_LONGEST_CELL = 16 * 1024 * 1024
# The columns to read a field from if none has its name, best first.
_OTHER_COLUMNS = {
    "summary": ("title", "learning", "lesson", "rule", "text", "note", "content"),
    "detail": ("description", "body", "content", "text", "notes"),
    "created_at": ("date",),
    "impact": ("importance",),
    "tags": ("labels",),
}


@dataclass(frozen=True, slots=True)
class _Header:
    delimiter: str
    line: int
    names: list[str]
    written: list[str]
    rows_above: bool = False
    """Something above it has several cells, and so is more than a title."""

    @classmethod
    def of(cls, cells: list[str], delimiter: str, line: int) -> "_Header":
        return cls(delimiter, line, _names(cells), [key(cell[:_LONGEST_NAME]) for cell in cells])

    @property
    def repeated(self) -> list[str]:
        return [name for name in self.names if name and self.names.count(name) > 1]

    @property
    def fields(self) -> int:
        return len(Card.model_fields.keys() & self.names)


def recognises(path: Path) -> bool:
    if not path.is_file() or path.suffix.lower() in (".md", ".mdc", ".markdown"):
        return False
    if path.suffix.lower() in (".csv", ".tsv"):
        return True
    header = _find_header(path)
    return header is not None and header.fields > 1


def read(reading: SourceReading) -> Iterator[Found]:
    file = reading.path
    header = _find_header(file)
    if header is None:
        raise InvalidError(
            f"{file.name} has no column `summary`. Name the column with the text so."
        )
    if twice := header.repeated:
        raise InvalidError(f"{file.name} has two columns for `{twice[0]}`. Rename one of them.")
    if header.rows_above:
        yield Note(reading.place(file, 1), "The rows above the header are left out.")
    reading.dates = reading.dates or _date_order(reading, header)
    source, is_trw = reading.source(file), any(name in OWN_FIELDS for name in header.names)
    for row in _rows(reading, header):
        if isinstance(row, Skip):
            yield row
        elif is_trw:
            yield from card_of(reading, *row, source)
        else:
            yield FoundCard(*row, source)


def _find_header(file: Path) -> _Header | None:
    """Return the row, under any delimiter, that names a summary and the most other fields.

    An earlier one that heads rows of its own is preferred, since a file may hold two tables.
    """
    start = read_start(file, _ROWS_ABOVE_HEADER * _LONGEST_HEADER)
    lines = [line[:_LONGEST_HEADER] for line in start.split("\n")[:_ROWS_ABOVE_HEADER]]
    rows = {
        mark: [next(csv.reader([s], delimiter=mark, skipinitialspace=True), []) for s in lines]
        for mark in _DELIMITERS
    }
    headers = [
        header
        for number in range(len(lines))
        for mark in _DELIMITERS
        if "summary" in (header := _Header.of(rows[mark][number], mark, number + 1)).names
    ]
    best = max(headers, key=lambda header: header.fields, default=None)
    if best is None:
        return None
    filled = [sum(map(bool, cells)) for cells in rows[best.delimiter]]
    for header in headers:
        is_above = header.delimiter == best.delimiter and header.line + 1 < best.line
        is_names = all(name.count("_") < 2 for name in header.written) and not header.repeated
        if is_above and is_names and min(filled[header.line - 1 : header.line + 1]) > 1:
            best = header
    return replace(best, rows_above=any(cells > 1 for cells in filled[: best.line - 1]))


def _next_header(cells: list[str], header: _Header) -> _Header | None:
    """Return the header of a further table, if this row is one."""
    if len(header.names) == 1 or max(map(len, cells), default=0) > _LONGEST_FIELD_NAME:
        return None
    if not any(cell.lower() in ("summary", *_OTHER_COLUMNS["summary"]) for cell in cells):
        return None
    found = _Header.of(cells, header.delimiter, header.line)
    return found if found.fields > 1 and not found.repeated else None


def _names(cells: list[str]) -> list[str]:
    # A unit or a hint may follow the name, as in `Impact (0-1)`.
    bare = [re.split(r"[(\[]", c)[0] if c.rstrip().endswith((")", "]")) else c for c in cells]
    names = [field_name(cell.rstrip()) for cell in bare]
    for field, others in _OTHER_COLUMNS.items():
        if field not in names and (column := next((n for n in others if n in names), None)):
            names[names.index(column)] = field
    return names


def _date_order(reading: SourceReading, header: _Header) -> DateOrder | None:
    """Return the order of day and month, if dates such as 25/03/2026 settle it for the file."""
    orders = set()
    for row in _rows(reading, header) if {*TIMES} & {*header.names} else ():
        reading.give_way()
        reading.progress = 0
        if not isinstance(row, Skip):
            orders |= {evident_date_order(row[1].get(name, "")) for name in TIMES} - {None}
    return orders.pop() if len(orders) == 1 else None


def _rows(reading: SourceReading, header: _Header) -> Iterator[tuple[str, dict[str, str]] | Skip]:
    file = reading.path
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    with open_text(file) as text:
        size, lines = file.stat().st_size, map(_without_padding, islice(text, header.line, None))
        is_list = len(header.names) == 1
        reader = csv.reader(
            lines, delimiter=header.delimiter, skipinitialspace=not is_list, strict=True
        )
        while True:
            first = header.line + reader.line_num + 1
            try:
                cells = next(reader)
            except StopIteration:
                return
            except csv.Error:
                last = header.line + reader.line_num
                lost = f" to {last}" if last > first else ""
                reason = "A quotation mark is not closed, or not doubled. Correct it."
                yield Skip(f"{reading.place(file, first)}{lost}", reason)
                continue
            reading.progress = text.buffer.tell() / size
            if is_list:
                # With one column, a spreadsheet of another locale does not quote commas.
                cells = [header.delimiter.join(cells).rstrip(header.delimiter)]
            cells = [_without_formula_escape(cell) for cell in cells]
            if further := _next_header(cells, header):
                header = further
            elif _is_content(cells, header):
                yield _row(reading.place(file, first), cells, header)


def _is_content(cells: list[str], header: _Header) -> bool:
    """Return False for an empty row, a repeated header, a code fence or a table's rule."""
    is_header = len(cells) == len(header.written) and all(
        key(cell[:_LONGEST_NAME]) == name for cell, name in zip(cells, header.written, strict=True)
    )
    text = "".join(cells)
    is_markup = text == "```" or (header.delimiter == "|" and re.fullmatch("[-:]+", text))
    return not is_header and not is_markup and any(map(str.isprintable, text))


def _row(where: str, cells: list[str], header: _Header) -> tuple[str, dict[str, str]] | Skip:
    names = header.names
    if len(names) == 1:
        return where, {"summary": cells[0]}
    row = {name or "unnamed": cell for name, cell in zip(names, cells, strict=False)}
    is_comment = cells[0].startswith(("# ", "// ")) and not any(cells[1:])
    if is_comment or _TOTAL.fullmatch(row.get("summary", "")):
        return Skip(where, "It looks like a comment or a total. If it is a card, reword it.")
    named = max(at for at, name in enumerate(names) if name) + 1
    if any(cells[named:]):
        problem = f"It has more cells than the header names. Quote text with {header.delimiter!r}."
        return Skip(where, problem)
    return where, row


def _without_padding(line: str) -> str:
    return re.sub(r'"[ \t]+$', '"', line)


def _without_formula_escape(cell: str) -> str:
    """Return a cell without the marks that make a spreadsheet take it as text."""
    cell = cell.strip()
    if kept_as_text := re.fullmatch(r'="([^"]*)"', cell):
        return kept_as_text[1]
    return cell[1:] if re.match(r"'[=+@-]", cell) and not cell.endswith("'") else cell
