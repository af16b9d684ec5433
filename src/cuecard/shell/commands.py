"""What an agent's shell command runs, shows and writes, as far as its text tells."""

import itertools
import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import get_args

from cuecard.shell.syntax import LONG, USUAL, Limits, parse
from cuecard.shell.windows import from_powershell
from cuecard.shell.wrappers import ASSIGNMENT, OWN_WRAPPERS, Effect, program_name, unwrap
from cuecard.wordlists import word_set

_KEYWORDS = word_set("if then elif else fi while until do done esac ! { }")
_HEADERS = word_set("for case select function")
_SHOWS = word_set(
    "cat bat batcat head tail less more nl tac grep egrep fgrep zgrep zcat rg ag ack sed awk gawk"
    " cut sort uniq wc tr column jq yq diff cmp comm strings xxd od hexdump ls tree find fd stat"
    " file du echo printf pwd which type basename dirname realpath readlink man fold paste"
    " get-content get-childitem select-string select-object write-output write-host findstr dir"
)
_SILENT = word_set("cd pushd popd true : test [ [[ set read")
_GIT_SHOWS = word_set("diff log show blame grep status ls-files ls-tree cat-file shortlog reflog")
_GIT_VALUED = word_set("-C -c --git-dir --work-tree --namespace")
_FOLDER_OPTIONS = {
    **dict.fromkeys(("git", "go", "ninja"), "-C"),
    **dict.fromkeys(("make", "poetry"), "-C --directory"),
    **dict.fromkeys(("yarn", "bun"), "--cwd"),
    "env": "--chdir",
    "npm": "--prefix",
    "pnpm": "-C --dir",
    "uv": "--directory",
    "terraform": "-chdir",
}
_FIND_ACTS = word_set("-exec -execdir -ok")
_TAKES_NO_PATHS = word_set("echo printf export cd pushd")
_PATTERN_FIRST = word_set("grep egrep fgrep rg ag ack sed awk gawk jq")
_WRITES_ALL = word_set("tee touch rm unlink truncate mv remove-item move-item del")
_WRITES_FIRST = word_set("set-content add-content out-file new-item")
_WRITES_LAST = word_set("cp ln install rsync")
_IN_PLACE = re.compile(r"--in-place|-[nEersuzpl0]*i")
_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.M)
_LOCATION = re.compile(r"::.*|(?::\d{1,9}){1,2}$")
_MAX_PATHS = 200
_MAX_LAYERS = 12
_EFFECTS = get_args(Effect)


@dataclass(frozen=True, slots=True)
class Command:
    """One simple command."""

    layers: tuple[tuple[str, ...], ...]
    """Its words as typed, then without each wrapper: `sudo make x`, `make x`."""
    env: tuple[str, ...] = ()
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    stdin: str = ""
    joined_by: str = ""
    """What stands before it: `&&`, `||`, `|`, `;`, `&` or nothing."""
    nested: bool = False
    """It runs inside `$(...)`."""
    text: str = ""
    effect: Effect = "none"
    """The most that its wrappers change for it."""

    @property
    def words(self) -> tuple[str, ...]:
        return self.layers[-1] if self.layers else ()

    @property
    def program(self) -> str:
        return program_name(self.words[0]) if self.words else ""

    @property
    def changes_folder(self) -> bool:
        return self.program in ("cd", "pushd") and bool(self.operands)

    @property
    def operands(self) -> list[str]:
        """Return the arguments that are neither options nor the values of git's own options."""
        words = self.words
        valued = _GIT_VALUED if self.program == "git" else ()
        return [
            word
            for before, word in itertools.pairwise(words)
            if not word.startswith("-") and before not in valued
        ]


def read(command: str) -> tuple[Command, ...]:
    """Return every simple command, including those in substitutions and in `bash -c`."""
    return _read_start(command[: USUAL.chars], OWN_WRAPPERS.get())


def read_to_the_end(command: str) -> tuple[Command, ...]:
    """Return the same as `read`, but go on much further in a very long command."""
    # A simple command takes at least two characters.
    if len(command) <= 2 * USUAL.commands:
        return read(command)
    if len(command) <= USUAL.chars and sum(map(command.count, "\n;&|(`")) < USUAL.commands:
        return read(command)
    return _read_long(command[: LONG.chars], OWN_WRAPPERS.get())


def with_folders(
    text: str, cwd: str, *, may_have_moved: bool = False, to_the_end: bool = False
) -> Iterator[tuple[Command, str]]:
    """Yield each simple command with the folder that the shell is in, following `cd` and `pushd`.

    `may_have_moved` is for a command that has run, since Claude Code then reports `cwd` as it is
    after the command's own `cd`.
    """
    outer = folder = cwd
    for command in read_to_the_end(text) if to_the_end else read(text):
        # A `cd` inside `$(...)` ends with the substitution.
        if not command.nested:
            folder = outer
        if command.changes_folder and _is_local(command, command.operands[0]):
            target = command.operands[0][:1000]
            if not (may_have_moved and folder.endswith(os.sep + os.path.normpath(target))):
                folder = absolute(target, folder)[:4000]
        if not command.nested:
            outer = folder
        yield command, folder


def working_folder(command: Command, folder: str) -> str:
    """Return the folder that a command works in when run from `folder`. `git -C` changes it."""
    for words in command.layers:
        options = _FOLDER_OPTIONS.get(program_name(words[0]), "").split()
        # Git's subcommands have a `-C` of their own.
        leading = words[:3] if program_name(words[0]) == "git" else words[:20]
        for word, following in itertools.pairwise((*leading, "")) if options else ():
            option, _, value = word.partition("=")
            if option in options and (value or following):
                folder = absolute(value or following, folder)
                break
    return folder


def paths_of(command: Command, folder: str, *, written_only: bool = False) -> Iterator[str]:
    """Yield the absolute paths that one command, run from `folder`, names or writes."""
    base = working_folder(command, folder)
    for word in written_by(command) if written_only else _named_by(command):
        is_path = word and not any(mark in word for mark in ("\n", "\0", "$(", "`", "://"))
        if is_path and _is_local(command, word):
            # The shell opens a redirection before the program changes its folder.
            yield absolute(word, folder if word in command.writes else base)


def displays_only(command: str) -> bool:
    """Return True if it only shows or searches files.

    An error in its output is then a quotation.
    """
    commands = read(command)
    return any(map(displays, commands)) and all(displays(c) or is_silent(c) for c in commands)


def displays(command: Command) -> bool:
    """Return True if the command only shows or searches files."""
    if any(not path.startswith("/dev/") for path in command.writes) or _edits_in_place(command):
        return False
    if command.program == "git":
        return not _GIT_SHOWS.isdisjoint(command.operands[:1])
    if command.program == "find":
        words = command.words
        run = (word for act, word in itertools.pairwise(words) if act in _FIND_ACTS)
        return "-delete" not in words and all(program_name(word) in _SHOWS for word in run)
    return command.program in _SHOWS


def is_silent(command: Command) -> bool:
    """Return True if the command prints and writes nothing, like `cd` or `true`."""
    return not command.writes and (not command.words or command.program in _SILENT)


def written_paths(command: str, cwd: str) -> list[str]:
    """Return the absolute paths that the command plainly creates, changes or deletes."""
    return _absolute_paths(command, cwd, written_only=True)


def named_paths(command: str, cwd: str) -> list[str]:
    """Return every argument that could be a path, made absolute. The disk is not consulted."""
    return _absolute_paths(command, cwd, written_only=False)


def written_by(command: Command) -> list[str]:
    """Return the paths that the command creates, changes or deletes, as typed."""
    paths = list(command.writes)
    if command.program in _WRITES_ALL:
        paths += command.operands
    elif command.program in _WRITES_FIRST:
        named = (b for a, b in itertools.pairwise(command.words) if a.endswith("path"))
        paths += [*named, *command.operands][:1]
    elif command.program in _WRITES_LAST:
        paths += command.operands[-1:]
    elif _edits_in_place(command):
        paths += [word for word in command.operands if word][1:]
    elif command.program == "git" and command.operands[:1] in (["rm"], ["mv"], ["restore"]):
        paths += command.operands[1:]
    elif command.program in ("apply_patch", "applypatch"):
        patch = "\n".join((*command.words, command.stdin))
        paths += [path.strip() for path in _PATCHED.findall(patch)]
    return [path for path in paths if not path.startswith("/dev/")]


@lru_cache(maxsize=32)
def _read_start(text: str, own: tuple[str, ...]) -> tuple[Command, ...]:
    return tuple(_read(text, own, USUAL, depth=0))


@lru_cache(maxsize=1)
def _read_long(text: str, own: tuple[str, ...]) -> tuple[Command, ...]:
    return tuple(_read(text, own, LONG, depth=0))


def _read(text: str, own: tuple[str, ...], limits: Limits, depth: int) -> Iterator[Command]:
    for parsed in parse(text, limits):
        start = next((n for n, word in enumerate(parsed.words) if word not in _KEYWORDS), None)
        words = () if start is None else tuple(parsed.words[start:])
        if words and words[0] in _HEADERS:
            continue
        env: list[str] = []
        layers: list[tuple[str, ...]] = []
        effect: Effect = "none"
        inner = ""
        while words and len(layers) < _MAX_LAYERS:
            words = from_powershell(words)
            start = next((n for n, w in enumerate(words) if not ASSIGNMENT.match(w)), len(words))
            env += words[:start]
            if words := words[start:]:
                layers.append(words)
                wrapped = unwrap(words, parsed.stdin, own)
                words, inner = (wrapped.words, wrapped.script) if wrapped else ((), "")
                if wrapped and (words or inner):
                    effect = _stronger(effect, wrapped.effect)
        command = Command(
            tuple(layers),
            tuple(env),
            tuple(parsed.reads),
            tuple(parsed.writes),
            parsed.stdin,
            parsed.joined_by,
            parsed.nested,
            text[parsed.start : parsed.end],
            effect,
        )
        if inner and depth < 3 and not inner.startswith(("$(", "`")):
            yield from _under_shell(command, inner, list(_read(inner, own, limits, depth + 1)))
        elif layers or env or command.writes:
            yield command


def _stronger(one: Effect, other: Effect) -> Effect:
    return max(one, other, key=_EFFECTS.index)


def _under_shell(shell: Command, script: str, commands: list[Command]) -> Iterator[Command]:
    """Yield a script's commands under the wrappers and variables of the shell that runs it."""
    before = shell.layers[0][:-1] if shell.layers[0][-1] == script else ()
    for n, command in enumerate(commands):
        is_first = n == 0
        text = command.text
        # Without its wrapper it would be another command, which runs somewhere else.
        if shell.effect != "none":
            text = shlex.join((*before[:_MAX_PATHS], text)) if before else shell.text
        yield replace(
            command,
            layers=shell.layers + command.layers if is_first and command.layers else command.layers,
            env=shell.env + command.env if is_first else command.env,
            writes=command.writes + shell.writes if is_first else command.writes,
            joined_by=shell.joined_by if is_first else command.joined_by,
            nested=shell.nested or command.nested,
            text=text,
            effect=_stronger(shell.effect, command.effect),
        )


def _is_local(command: Command, path: str) -> bool:
    """Return True if a path is one of this machine. A container usually mounts the project."""
    if command.effect == "none" or path in command.writes:
        return True
    return command.effect != "remote" and not (command.effect == "container" and path[:1] in "/~")


def _edits_in_place(command: Command) -> bool:
    return command.program in ("sed", "perl", "yq") and any(map(_IN_PLACE.match, command.words))


def _named_by(command: Command) -> list[str]:
    named = [*written_by(command), *command.reads]
    if command.words and command.program not in _TAKES_NO_PATHS:
        named += [word for word in command.words[:1] if "/" in word]
        has_pattern = command.program in _PATTERN_FIRST and "--files" not in command.words
        messages = {b for a, b in zip(command.words, command.words[1:], strict=False) if a == "-m"}
        named += [word for word in command.operands[has_pattern:] if word not in messages]
        named += [word.partition("=")[2] for word in command.words if word.startswith("--")]
    return [_LOCATION.sub("", word) for word in named if len(word) < 1000]


def _absolute_paths(text: str, cwd: str, *, written_only: bool) -> list[str]:
    found: dict[str, None] = {}
    limit = LONG.commands if written_only else _MAX_PATHS
    for command, folder in with_folders(text, cwd, to_the_end=written_only):
        for path in paths_of(command, folder, written_only=written_only):
            if len(found) >= limit:
                break
            found[path] = None
    return list(found)


def absolute(path: str, cwd: str) -> str:
    """Return the absolute form of a path as typed in a shell, expanding `~`, `$HOME` and `$PWD`."""
    for prefix in ("$PWD/", "${PWD}/"):
        path = path.removeprefix(prefix)
    for prefix in ("~", "$HOME", "${HOME}"):
        if path == prefix or path.startswith(f"{prefix}/"):
            path = os.path.expanduser("~") + path.removeprefix(prefix)
    return os.path.normpath(os.path.join(cwd, path))
