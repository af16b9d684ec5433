"""How each parser's CPU time grows with ten times the input, on the texts that suit it least."""

import gc
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from benchmarks.support import Row
from cuecard import markdown, masking
from cuecard.activity.pastes import without_pastes
from cuecard.cards import contradictions, identity
from cuecard.context import host_files
from cuecard.context.text import quote
from cuecard.edge.envelopes import unwrapped
from cuecard.edge.markers import find_markers
from cuecard.errors import InvalidError
from cuecard.exchange import cardfile, parsing
from cuecard.exchange.page_rules import rules_of
from cuecard.exchange.reading import SourceReading
from cuecard.exchange.sources import spreadsheet
from cuecard.hosts.settings.jsontext import JsonFile
from cuecard.noticing.prompts import statements
from cuecard.noticing.sentences import sentences
from cuecard.noticing.signs import signs_in
from cuecard.reactions.pieces import pieces_of
from cuecard.recall.terms import terms_of
from cuecard.schema.events import LoadedFile, ToolCall
from cuecard.sharing.cardtext import sides_of
from cuecard.shell import commands, edits, judge, signatures
from cuecard.shell.actions import script_of

CHARS = 10_000
_BAR = 15
# Below this a ratio shows the timer and the processor's cache, and not the parser.
_LEAST_S = 0.0002
_TRIES = 3

Parser = Callable[[str], object]
Shape = tuple[str, str, str]
"""A start, a part that is repeated, and an end."""

SHAPES: list[Shape] = [
    *(("", unit, "!") for unit in (" ", "\n", "a", "a ", "a\n", "a.", "a-", "a/", "1", "密")),
    *(("a", unit, "a") for unit in (" ", "\n", ".", "`", "(", "[", "<", '"', "\\", ":", "*")),
    *(("", unit, "") for unit in ("<!--\n", "<a>\n", "</a>\n", "<private>", "```\n", "- ", "> ")),
    *(("", unit, "") for unit in ("1. a\n", "- a\n", "# a\n", "a: b\n", "|a", '\\"', "/*", "$(")),
    *(("", unit, "") for unit in ("a | ", "sudo ", "password=", "key ", "curl -u ", "://a:")),
    ("", "<<<<<<< SEARCH\na\n=======\nb\n>>>>>>>\n", ""),
    ("", "> # a\nb\n", ""),
    ("", "<!-- a -->\n", ""),
    ("", "<<<<<<< a\n=======\n", ""),
    ("", "-----BEGIN PRIVATE" + " KEY-----\n", ""),
    ("", "Error: cannot open a.py:1\n", ""),
    ("", "Never push to `main`, and use pnpm. ", ""),
    ("", "echo a > b.txt; ", ""),
    ("---\n", "\n", "a"),
    ("---\n", "a b ", "\n---\n"),
    ("summary,a", " ", "b\na,b\n"),
    ('{"a": [', "1, ", "1]}"),
]


def _in_a_file(name: str, read: Callable[[Path], object]) -> Parser:
    def parse(text: str) -> None:
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, name)
            file.write_text(text, encoding="utf-8")
            read(file)

    return parse


def _shell(text: str) -> None:
    commands.named_paths(text, "/shop")
    edits.edits_of(text, "/shop")
    script_of(text, "/shop")


def _errors(text: str) -> None:
    signatures.cause_lines(signatures.error_lines(text))
    judge.judge(ToolCall("shell", "Bash", command="make", output=text, outcome="failed"))


def _edit_json(text: str) -> None:
    file = JsonFile(Path("settings.json"), text, "comments and trailing commas", None)
    file.put(("hooks", "Stop"), [1])
    file.remove(("hooks", "Stop"))


PARSERS: dict[str, Parser] = {
    "Masking a card": masking.mask,
    "Masking eagerly": masking.mask_eagerly,
    "Shell commands": _shell,
    "Patches": edits.parse_patch,
    "Errors and their signatures": _errors,
    "Markdown: blocks": markdown.blocks,
    "Markdown: front matter": lambda text: markdown.front_matter(text, loose=True),
    "Markdown: a card's file": cardfile.parse,
    "Markdown: instructions": lambda text: list(rules_of(text)),
    "Markdown: a host's own file": _in_a_file(
        "CLAUDE.md", lambda f: host_files._read.__wrapped__(LoadedFile(str(f), includes=True), None)
    ),
    "Conflict markers": lambda text: (parsing.has_conflict(text), sides_of(text)),
    "CSV": _in_a_file("a.csv", lambda file: list(spreadsheet.read(SourceReading(file, "")))),
    "Editing JSON settings": _edit_json,
    "A prompt's envelopes and pastes": lambda text: without_pastes(unwrapped(text)),
    "Markers": lambda text: find_markers(f"[cue:status] {text}"),
    "Rules in a prompt": lambda text: (sentences(text), signs_in(text), statements(text)),
    "Search terms": terms_of,
    "Merging": identity._code_in,
    "Contradictions": lambda text: contradictions.conflict(text, f"Never {text}"),
    "Quoting for delivery": quote,
    "Copy for a reaction": lambda text: [
        pieces_of(trigger, name, text)
        for trigger, name in (("docs", "a.md"), ("copy", "a.tsx"), ("errors", "a.py"))
    ],
}


def rows() -> Iterator[Row]:
    for name, parser in PARSERS.items():
        times = {shape: _both_sizes(parser, shape) for shape in SHAPES}
        worst = max(times, key=lambda shape: _growth(*times[shape]))
        slowest = max(large for _, large in times.values())
        note = (
            f"on {worst[1][:12]!r}; at most {slowest * 1000:.0f} ms for {10 * CHARS:,} characters"
        )
        yield Row(name, _growth(*times[worst]), "x", _BAR, note)


def cpu_seconds(parser: Parser, shape: Shape, chars: int, attempt: int = 0) -> float:
    """Time one parse. Each attempt has a text of its own, so that no cache answers it."""
    start, unit, end = shape
    text = start + unit * (chars // len(unit) + attempt) + end
    gc.disable()
    try:
        began = time.thread_time()
        with suppress(InvalidError):
            parser(text)
        return time.thread_time() - began
    finally:
        gc.enable()


def _both_sizes(parser: Parser, shape: Shape) -> tuple[float, float]:
    tries = [
        [cpu_seconds(parser, shape, chars, attempt) for chars in (CHARS, 10 * CHARS)]
        for attempt in range(_TRIES)
    ]
    return min(small for small, _ in tries), min(large for _, large in tries)


def _growth(small: float, large: float) -> float:
    return large / max(small, _LEAST_S)
