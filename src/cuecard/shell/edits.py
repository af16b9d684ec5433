"""The edits in a patch, and those that a shell command plainly makes."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace

from cuecard.schema.events import Edit
from cuecard.shell import commands as shell
from cuecard.shell.commands import Command

_PATCH_HEADER = re.compile(r"\*\*\* (Add File|Update File|Delete File|Move to): (.+)")
_DIFF_HEADER = re.compile(r"^--- (\S+).*\n\+\+\+ (?:b/)?(\S+).*$", re.M)
_SUBSTITUTION = re.compile(r"s([/|#@,:!])((?:\\.|(?!\1)[^\\])*+)\1((?:\\.|(?!\1)[^\\])*+)\1")
_INSERTION = re.compile(r"(?:\d+|\$|/(?:\\.|[^/\\])*+/) ?[aic](?:\\\n?| )(.*)", re.S)
_REMOVES = ("rm", "unlink", "truncate", "git")
_MOST_EDITS = 200


def parse_patch(patch: str) -> list[Edit]:
    """Return the edits of a `*** Begin Patch` text, the format of OpenAI's models.

    Each hunk is one edit, context lines included. A file without a hunk gets an empty one.
    """
    hunks: list[tuple[str, list[str], list[str], bool]] = []
    for line in patch.replace("\r\n", "\n").split("\n"):
        if header := _PATCH_HEADER.fullmatch(line):
            hunks.append((header[2].strip(), [], [], header[1] == "Add File"))
        elif line.startswith("*** End Patch"):
            break
        elif hunks:
            path, old, new, _ = hunks[-1]
            if line.startswith("@@") and (old or new):
                hunks.append((path, [], [], False))
            if line[:1] in ("-", " ", ""):
                old.append(line[1:])
            if line[:1] in ("+", " ", ""):
                new.append(line[1:])
    return [Edit(path, "\n".join(old), "\n".join(new), whole=w) for path, old, new, w in hunks]


def edits_of(text: str, cwd: str, *, may_have_moved: bool = False) -> list[Edit]:
    """Return what a shell command writes, with absolute paths. Unknown text is left empty."""
    written = set(shell.written_paths(text, cwd))
    if not written and "+++ " not in text:
        return []
    edits: list[Edit] = []
    piped = ""
    for command, folder in shell.with_folders(text, cwd, may_have_moved=may_have_moved):
        given = command.stdin or (piped if command.joined_by == "|" else "")
        piped = _printed(command, given)
        base = shell.working_folder(command, folder)
        for edit in _edits(command, given, piped):
            if "\0" not in edit.path and command.effect != "remote":
                edits.append(replace(edit, path=shell.absolute(edit.path, base)))
    return edits[:_MOST_EDITS]


def _printed(command: Command, given: str) -> str:
    """Return what a command prints, where its text tells."""
    if command.program in ("echo", "printf"):
        words = [word for word in command.words[1:] if not re.fullmatch("-[neE]+", word)]
        separator = " " if command.program == "echo" else "\n"
        return separator.join(words).replace("\\n", "\n").replace("\\t", "\t")
    return given if command.program in ("cat", "tee") else ""


def _edits(command: Command, given: str, printed: str) -> Iterator[Edit]:
    program = command.program
    if program in ("apply_patch", "applypatch"):
        yield from parse_patch("\n".join((*command.words, given)))
        return
    if program == "patch" or (program == "git" and command.operands[:1] == ["apply"]):
        yield from _parse_diff(given)
        return
    appends = ">>" in command.text or not {"-a", "--append"}.isdisjoint(command.words)
    paths = shell.written_by(command)
    for path in paths:
        if path in command.writes or program == "tee":
            yield Edit(path, "", printed, whole=not appends, may_create=True)
        elif program in ("sed", "perl"):
            if not _substitutions(path):
                changes = [pair for word in command.words[1:] for pair in _substitutions(word)]
                yield from (Edit(path, old, new) for old, new in changes or [("", "")])
        else:
            is_target = program == "touch" or (path == paths[-1] and program not in _REMOVES)
            yield Edit(path, "", "", may_create=is_target and not path.endswith(("/", os.sep)))


def _substitutions(script: str) -> list[tuple[str, str]]:
    """Return the old and new texts of a script for `sed`, without their escapes."""
    if inserted := _INSERTION.fullmatch(script):
        pairs = [("", inserted[1])]
    else:
        parts = (_SUBSTITUTION.search(part) for part in re.split(r";\s*(?=s\W)", script[:4000]))
        pairs = [(it[2], it[3]) for it in parts if it and not it.string[: it.start()].isalpha()]
    return [(_unescaped(old), _unescaped(new)) for old, new in pairs]


def _unescaped(text: str) -> str:
    return re.sub(r"\\(\W)", r"\1", text.replace("\\n", "\n"))


def _parse_diff(diff: str) -> Iterator[Edit]:
    """Yield one edit for each file of a unified diff."""
    parts = _DIFF_HEADER.split(diff)
    for before, path, body in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        old, new = (
            "\n".join(line[1:] for line in body.split("\n") if line.startswith(sign))
            for sign in "-+"
        )
        if path != "/dev/null":
            yield Edit(path, old, new, whole=before == "/dev/null")
