"""An `on_error` example, reduced to what must appear in the output again."""

import re
from dataclasses import dataclass
from functools import cached_property

from cuecard.masking import MASK
from cuecard.shell.signatures import (
    MAX_LINE,
    cause_lines,
    error_lines,
    missing_file,
    plain,
    signature,
)

_ONLY_ALPHANUMERICS = bytes(b if b < 128 and chr(b).isalnum() else 32 for b in range(256))
_CODE = re.compile(r"(?i)\b(?:code|status|http|errno|error|signal|sqlstate|ora)\W{1,2}(\d{1,5})\b")
_MAX_TRIES = 40


class Output:
    """A command's output, prepared once for any number of patterns."""

    def __init__(self, text: str) -> None:
        self.text = plain(text).lower()
        self._signatures: dict[str, str] = {}

    @cached_property
    def words(self) -> set[bytes]:
        return _words(self.text)

    def signature(self, line: str) -> str:
        if line not in self._signatures:
            self._signatures[line] = f" {signature(line)} "
        return self._signatures[line]


@dataclass(frozen=True, slots=True)
class _Line:
    signature: str
    literals: tuple[str, ...]
    ends_the_line: bool

    def is_in(self, output: Output) -> bool:
        text = output.text
        pieces = [word.decode() for word in _words(self.signature)] or self.signature.split()
        anchor = min([*self.literals, *sorted(pieces, key=len)[-4:]], key=text.count)
        at = len(text)
        for _ in range(_MAX_TRIES):
            if (at := text.rfind(anchor, 0, at)) < 0:
                break
            low = max(0, at - MAX_LINE)
            start = max(text.rfind("\n", low, at) + 1, low)
            line, at = text[start : at + MAX_LINE].partition("\n")[0], start
            if all(piece in line for piece in pieces) and self._has_literals(line):
                found = output.signature(line)
                if self.ends_the_line:
                    found = found[-len(self.signature) - 2 :]
                # An example may leave out an exception's module.
                if f" {self.signature} " in found or f".{self.signature} " in found:
                    return True
        return False

    def _has_literals(self, line: str) -> bool:
        """Return True if the line has each literal as a whole word: `./user` is not `./users`."""
        return all(re.search(rf"(?<![\w-]){re.escape(w)}(?![\w-])", line) for w in self.literals)


@dataclass(frozen=True, slots=True)
class ErrorPattern:
    lines: tuple[_Line, ...]
    words: frozenset[bytes]
    """Words that any matching output has. The matcher indexes patterns by them."""

    @classmethod
    def of(cls, example: str, *, exact: bool = False) -> "ErrorPattern":
        """Return the pattern for an example.

        With `exact`, a matching line may say no more, and must name the same missing file.
        """
        given = [line for line in plain(example).splitlines() if line.strip()]
        if len(given) > 1:
            given = cause_lines(error_lines(example))[:1] or given[:5]
        if MASK in example:
            # The output will hold a secret where the stored example has a mask.
            given = [part for line in given for part in line.split(MASK)]
        is_whole = exact and MASK not in example
        lines = tuple(
            _Line(words, _literals(line, words, exact), is_whole and len(line) < MAX_LINE - 1)
            for line in (line[:MAX_LINE] for line in given)
            if (words := signature(line))
        )
        return cls(lines, frozenset(_words(" ".join(line.signature for line in lines))))

    def matches(self, output: Output) -> bool:
        return bool(self.lines) and all(line.is_in(output) for line in self.lines)


def _literals(line: str, words: str, exact: bool) -> tuple[str, ...]:
    # In `exit code 137` or `HTTP 429` the number is all that tells the error apart.
    codes = _CODE.findall(line) if words.count(" ") < 2 else []
    name = missing_file(line).lower() if exact else ""
    return (*codes, name) if name else tuple(codes)


def _words(text: str) -> set[bytes]:
    return set(text.encode("utf-8", "replace").translate(_ONLY_ALPHANUMERICS).split())
