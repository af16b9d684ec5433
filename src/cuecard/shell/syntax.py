"""Splits shell text into simple commands. It runs nothing, takes linear time and never raises."""

import re
from dataclasses import dataclass, field

_MAX_DEPTH = 12

_BLANK = re.compile(r"(?:[ \t]`\r?\n|[ \t\r]|\\\r?\n)+|#[^\n]*")
_OPERATOR = re.compile(r"&&|\|\||\|&|;;|[;|\n()]|&(?!>)|[{}](?![^\s;|])|\{(?=[A-Za-z][\w.-]* )")
_REDIRECT = re.compile(r"(?:\d{1,2}|&)?(<<<|<<-|<<|>>|>\||>&|<&|<>|>(?!\()|<(?!\())")
_PLAIN = re.compile(r"[^ \t\r\n;&|()<>'\"\\$`]+")
_IN_QUOTES = re.compile(r"[^\"\\$`]+")
_ANSI_QUOTED = re.compile(r"\$'((?:[^'\\]|\\.)*+)'?", re.S)
_VERBATIM = re.compile(r"\$\{[^}]*\}?|\$\(\([^)]*\)*")
_ARRAY = re.compile(r"\([^)]*\)?")
# No POSIX shell has a use for these backslashes, so no text needs to say which shell it is for.
_WINDOWS_PATH = re.compile(
    r"""(["'])(?P<quoted>(?:[A-Zc-e]:|\.\.?|\$env:\w++)\\[^"'\n]{0,400}+)\1(?![^\s;|&)])"""
    r"|(?:[A-Za-z]:|\.\.?|~|\$env:\w++|%\w++%)\\(?![^\w\s.;])[^\s;|&()<>'\"`]*+"
    r"|[\w.-]++(?:\\\w[\w.@+-]*+)++"
)
_NOWHERE = ("$null", "nul")
_SYNONYMS = {"\n": ";", ";;": ";", "|&": "|"}


@dataclass(frozen=True, slots=True)
class Limits:
    """How much of a text is read."""

    chars: int
    commands: int
    words: int


USUAL = Limits(chars=200_000, commands=500, words=50_000)
LONG = Limits(chars=4_000_000, commands=5000, words=50_000)
"""For matches and guards. Quoted text and here-documents cost little, so words set the time."""


@dataclass(slots=True)
class Parsed:
    """The words and redirections of one simple command, and its place in the text."""

    joined_by: str = ""
    nested: bool = False
    words: list[str] = field(default_factory=list)
    reads: list[str] = field(default_factory=list)
    writes: list[str] = field(default_factory=list)
    stdin: str = ""
    start: int = -1
    end: int = 0


def parse(text: str, limits: Limits = USUAL) -> list[Parsed]:
    """Return the commands in the order in which they run.

    Broken syntax gives the likeliest reading.
    """
    reader = _Reader(text[: limits.chars], limits)
    reader.read_list(closer="", depth=0)
    return reader.commands


class _Reader:
    def __init__(self, text: str, limits: Limits) -> None:
        self.text = text
        self.has_backslash = "\\" in text
        self.most_commands = limits.commands
        self.words_left = limits.words
        self.at = 0
        self.commands: list[Parsed] = []
        self.documents: list[tuple[str, Parsed]] = []

    def read_list(self, closer: str, depth: int) -> None:
        text, groups, blocks = self.text, 0, 0
        command = Parsed(nested=depth > 0)
        while (
            self.at < len(text) and len(self.commands) < self.most_commands and self.words_left > 0
        ):
            start = self.at
            if text[start] == closer and not (groups and closer == ")"):
                self.at += 1
                break
            if found := _BLANK.match(text, start):
                self.at = found.end()
            elif found := _OPERATOR.match(text, start):
                self.at = found.end()
                groups = max(0, groups + (found[0] == "(") - (found[0] == ")"))
                blocks = max(0, blocks + (found[0] == "{") - (found[0] == "}"))
                command = self._after_operator(command, found[0])
            else:
                if found := _REDIRECT.match(text, start):
                    self.at = found.end()
                    self._read_redirect(found[1], command, closer, depth)
                else:
                    word = self._read_word(closer, depth)
                    # PowerShell needs no space before the end of a block.
                    if blocks and text[self.at - 1 : self.at] == "}" and "{" not in word[:200]:
                        self.at, word = self.at - 1, word[:-1]
                    command.words.append(word)
                self.words_left -= 1
                self.at = max(self.at, start + 1)
                command.start = start if command.start < 0 else command.start
                command.end = self.at
        if command.start >= 0:
            self.commands.append(command)

    def _after_operator(self, command: Parsed, operator: str) -> Parsed:
        if operator == "\n":
            self._read_documents()
        joined_by = ";" if operator in "(){}" else _SYNONYMS.get(operator, operator)
        if command.start >= 0:
            self.commands.append(command)
            return Parsed(joined_by, command.nested)
        if joined_by != ";":
            command.joined_by = joined_by
        return command

    def _read_redirect(self, operator: str, command: Parsed, closer: str, depth: int) -> None:
        while self.text[self.at : self.at + 1] in (" ", "\t"):
            self.at += 1
        target = self._read_word(closer, depth)
        if operator in ("<<", "<<-"):
            self.documents.append((target, command))
        elif operator == "<<<":
            command.stdin = target
        elif operator == "<":
            command.reads.append(target)
        elif target.lower() in _NOWHERE:
            command.writes.append("/dev/null")
        elif target and not (operator.endswith("&") and (target.isdigit() or target == "-")):
            command.writes.append(target)

    def _read_documents(self) -> None:
        text = self.text
        for delimiter, command in self.documents:
            start = end = self.at
            while self.at < len(text):
                end = text.find("\n", self.at)
                end = len(text) if end < 0 else end
                line_start, self.at = self.at, end + 1
                if text[line_start:end].strip() == delimiter:
                    end = line_start
                    break
            command.stdin = text[start:end]
        self.documents.clear()

    def _read_word(self, closer: str, depth: int) -> str:
        text, quoted = self.text, False
        parts: list[str] = []
        if self.has_backslash and (found := _WINDOWS_PATH.match(text, self.at)):
            self.at = found.end()
            parts.append((found["quoted"] or found[0]).replace("\\", "/"))
        while self.at < len(text):
            start, char = self.at, text[self.at]
            if found := (_IN_QUOTES if quoted else _PLAIN).match(text, start):
                self.at, part = found.end(), found[0]
            elif char == '"':
                self.at, part, quoted = start + 1, "", not quoted
            elif char == "\\":
                self.at, part = start + 2, text[start + 1 : start + 2].strip("\n")
                if quoted and part not in '"\\$`':
                    part = char + part
            elif char == "'":
                end = text.find("'", start + 1)
                end = len(text) if end < 0 else end
                self.at, part = end + 1, text[start + 1 : end]
            elif not quoted and (found := _ANSI_QUOTED.match(text, start)):
                self.at, part = found.end(), found[1]
            elif found := _VERBATIM.match(text, start):
                self.at, part = found.end(), found[0]
            elif text.startswith(("$(", "<(", ">("), start) or (char == "`" and closer != "`"):
                self.at = start + (1 if char == "`" else 2)
                if depth < _MAX_DEPTH:
                    self.read_list("`" if char == "`" else ")", depth + 1)
                part = text[start : self.at]
            elif char == "$":
                self.at, part = start + 1, char
            elif parts and text[start - 1] == "=" and (found := _ARRAY.match(text, start)):
                self.at, part = found.end(), found[0]
            else:
                break
            parts.append(part)
        return "".join(parts)
