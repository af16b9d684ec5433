"""An `on_command` match: words that a shell command must run."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from cuecard.shell.commands import Command, read
from cuecard.shell.wrappers import program_name
from cuecard.wordlists import word_set

ANY_PROGRAM = ""
_NO_SUBCOMMANDS = word_set("make just rm cp mv cat chmod chown kill touch pytest tox gradle mvn")
_GIT_FLAGS = word_set("--no-pager -P -p --paginate --bare --no-optional-locks")


@dataclass(frozen=True, slots=True)
class _Part:
    program: str
    options: tuple[str, ...]
    operands: tuple[str, ...]
    env: tuple[str, ...]
    has_subcommand: bool
    """The first operand is a subcommand, so `git push` is not `git stash push`."""

    def matches(self, command: Command) -> bool:
        has_env = all(
            any(_word_matches(wanted, given) for given in command.env) for wanted in self.env
        )
        return has_env and any(map(self._matches_words, command.layers))

    def _matches_words(self, words: tuple[str, ...]) -> bool:
        if self.program != ANY_PROGRAM and not _is_program(self.program, program_name(words[0])):
            return False
        arguments = words[1:]
        if not all(_has_option(option, arguments) for option in self.options):
            return False
        if self.has_subcommand and not _is_subcommand(self.operands[0], arguments):
            return False
        values = [w.partition("=")[2] if w.startswith("--") else w for w in arguments]
        return all(any(_word_matches(wanted, word) for word in values) for wanted in self.operands)


@dataclass(frozen=True, slots=True)
class CommandPattern:
    parts: tuple[_Part, ...]

    @classmethod
    def of(cls, pattern: str) -> "CommandPattern":
        return cls(tuple(_part(command) for command in read(pattern) if command.layers))

    @property
    def keys(self) -> list[str]:
        """Return words that any matching command has among its `command_keys`."""
        return [
            _key(word)
            for part in self.parts
            for word in (part.program.lower(), *part.operands)
            if word and "*" not in word
        ]

    def matches(self, commands: Sequence[Command]) -> bool:
        return bool(self.parts) and all(any(map(part.matches, commands)) for part in self.parts)


def command_keys(commands: Sequence[Command]) -> set[str]:
    """Return the words of these commands by which patterns are looked up."""
    keys = set()
    for command in commands:
        keys |= {_key(program_name(layer[0]).lower()) for layer in command.layers}
        for word in {word for layer in command.layers for word in layer[1:]}:
            keys |= {_key(word), _key(word.partition("=")[2])}
    return keys


def _part(command: Command) -> _Part:
    words = command.layers[0]
    if words[0].startswith("-"):
        words = (ANY_PROGRAM, *words)
    program = program_name(words[0])
    operands = tuple(word for word in words[1:] if not word.startswith("-"))
    options = tuple(word for word in words[1:] if word.startswith("-"))
    has_subcommand = operands[:1] == words[1:2] != () and not set("/.*") & set(operands[0])
    return _Part(
        program, options, operands, command.env, has_subcommand and program not in _NO_SUBCOMMANDS
    )


def _key(word: str) -> str:
    return word.removeprefix("./").rstrip("/") or word


def _word_matches(wanted: str, word: str) -> bool:
    if "*" in wanted:
        return fnmatchcase(word[:1000], wanted)
    return _key(wanted) == _key(word)


def _is_program(wanted: str, name: str) -> bool:
    # Windows and macOS find a program in any case.
    return wanted.lower() == name.lower() or ("*" in wanted and _word_matches(wanted, name))


def _is_subcommand(wanted: str, arguments: Sequence[str]) -> bool:
    may_be_value = False
    for word in arguments:
        if _word_matches(wanted, word):
            return True
        if not word.startswith(("-", "+")) and not may_be_value:
            return False
        may_be_value = word.startswith("-") and "=" not in word and word not in _GIT_FLAGS
    return False


def _has_option(option: str, arguments: Sequence[str]) -> bool:
    if any(_word_matches(option, word) or word.startswith(f"{option}=") for word in arguments):
        return True
    name, _, value = option.partition("=")
    if value:
        return (name, value) in itertools.pairwise(arguments)
    # `-rf` is also `-fr` and `-r -f`.
    letters = "".join(word[1:] for word in arguments if _is_cluster(word))
    return _is_cluster(option) and set(option[1:]) <= set(letters)


def _is_cluster(word: str) -> bool:
    return word.startswith("-") and word[1:].isalpha() and len(word) <= 5
