"""Tells set-up commands from edits and from the rest, and picks those that explain a cure."""

import os
import re
from collections.abc import Sequence
from typing import Literal

from cuecard.capture.actions import Action, is_log
from cuecard.capture.causes import Cause
from cuecard.capture.changes import targets_of
from cuecard.capture.jobs import Job, job_of, name_words, only_looks
from cuecard.capture.risks import runs_a_download
from cuecard.cards import shell
from cuecard.cards.shell import word_set
from cuecard.cards.worktree import SKIPPED_FOLDERS

Kind = Literal[
    "install", "service", "schema", "generate", "build", "setting", "files", "git", "script", "none"
]

_VERBS: dict[Kind, frozenset[str]] = {
    "schema": word_set("migrate migration migrations seed createdb createuser alembic initdb db"),
    "service": word_set("start up serve server restart runserver stop down kill pkill fuser ctl"),
    "install": word_set("install reinstall venv virtualenv bootstrap setup deps rebuild download"),
    "generate": word_set(
        "generate gen codegen proto protoc protos fixtures configure init prepare"
    ),
    "build": word_set("build compile clean cmake ar autoreconf autogen"),
}
_SETS = word_set("export source . eval unset ulimit nvm pyenv direnv conda")
_FILES = word_set("mkdir chmod chown cp ln touch rm rmdir mv tar unzip")
_UPDATES = word_set(
    "update upgrade lock fetch vendor link get mod uninstall remove generate-lockfile"
)
_GIT_SETS_UP = word_set("config fetch pull stash remote submodule lfs init rebase merge branch")
_GIT_EDITS = word_set(
    "apply am checkout switch restore reset revert stash pull merge rebase cherry-pick mv rm"
)
_FORMATTERS = word_set("patch black isort autopep8 yapf rustfmt gofmt fmt format fix ed")
_WRITES = re.compile(r"write|\.save|\.dump|unlink|rename|open\(.*,\s*.[wa]")
_SOURCE = re.compile(r".*\.(?:py|[cm]?[jt]sx?|c|h|cc|cpp|rs|go|java|rb|sh|sql)$|.*Makefile$")
_PROSE = re.compile(r"(?i).*\.(?:md|rst|adoc)$|(?:.*/)?(?:notes?|todo|readme|changelog)[\w.]*$")
_SAMPLE = re.compile(r"[._-](?:example|sample|template|dist|defaults?)\b")
_CHANGES_SCHEMA = re.compile(r"(?i)\b(?:create|alter|grant|insert)\b|\.sql\b")
_COMMON = word_set(
    "error install run npm pip python make node file directory such not found the named module git"
    " cannot find could for and with bin usr lib tmp home dev src test tests add export cargo psql"
    " failed from set scripts exist does create command server package config json main app"
)

_CURES: dict[Cause, tuple[Kind, ...]] = {
    "a missing task": ("install", "generate"),
    "a missing dependency": ("install", "setting", "generate", "build"),
    "a refused connection": ("service", "setting"),
    "a passing fault": (),
    "a missing database object": ("schema", "setting", "generate"),
    "a missing setting": ("setting",),
    "a lock or a permission": ("service",),
    "a missing file": ("generate", "build", "install", "schema", "setting"),
    "a failed assertion": ("generate", "schema", "setting"),
    "an error in the code": ("generate",),
    "an error": ("install", "service", "schema", "generate", "build", "setting"),
}
_SPEAKS = {"python": r"no module named|importerror", "node": r"cannot find (?:module|package)"}


def kind_of(action: Action) -> Kind:
    command, job = action.command, job_of(action.command)
    if runs_a_download(action.text):
        return "install"
    if not command.words or command.program in _SETS:
        return "install" if job.purpose == "install" else "setting"
    if _copies_a_sample(action):
        return "setting"
    if command.program == "rm" and (cleared := _cleared(action)):
        return cleared
    if command.program in _FILES or _only_writes(action):
        return "files"
    if only_looks(job):
        return "none"
    if job.tool == "git":
        is_reading = {"-v", "-a", "-vv", "-l", "--list", "--get", "list"} & set(job.arguments)
        if job.task in ("submodule", "lfs"):
            return "install"
        is_bare = job.task in ("branch", "remote", "config") and len(job.arguments) < 2
        return "git" if job.task in _GIT_SETS_UP and not (is_reading or is_bare) else "none"
    if job.tool in ("psql", "mysql", "sqlite3"):
        return "schema" if _CHANGES_SCHEMA.search(f"{action.text} {command.stdin}") else "none"
    if job.purpose in ("test", "lint") and not {"setup", "db"} & set(name_words(job.task)):
        return "none"
    if job.task in ("config", "env", "default", "override"):
        return "none" if {"get", "list"} & set(job.arguments) else "setting"
    if job.purpose == "install" or (job.ecosystem and job.task in _UPDATES):
        return "install"
    return _kind_by_name(action, job)


def is_worth_a_lesson(action: Action) -> bool:
    """Nobody needs a card on exploring, or on `mkdir -p`."""
    is_chore = action.command.program in _FILES | {"kill", "pkill"}
    return bool(action.command.words) and not (is_chore or only_looks(job_of(action.command)))


def edited_by(action: Action, root: str, failed: Job) -> list[str]:
    """The project's files that it changes; `*` when they cannot be told."""
    command, job = action.command, job_of(action.command)
    if job.tool == "git":
        is_new_branch = {"-b", "-c", "list"} & set(job.arguments)
        return (
            ["*"] if job.task in _GIT_EDITS and failed.tool != "git" and not is_new_branch else []
        )
    script = command.stdin + " ".join(job.arguments) if not job.task else ""
    if (
        _FORMATTERS.intersection([job.tool, *name_words(job.task), *job.arguments[:1]])
        or (job.task == "pkg" and "get" not in job.arguments)
        or {"--fix", "--write"} & set(job.arguments)
        or (job.tool in ("python", "node") and _WRITES.search(script))
    ) and "--check" not in job.arguments:
        return ["*"]
    if _copies_a_sample(action):
        return []
    paths = [shell.absolute(path, action.folder) for path in shell.written_by(command)]
    if command.program in _FILES or not _only_writes(action):
        # Moving data about is set-up, and so is a generator's output.
        is_editor = command.program in (*_FILES, "sed", "perl", "apply_patch")
        paths = [
            p for p in paths if is_editor and (_SOURCE.match(p) or command.program not in _FILES)
        ]
    return [path for path in paths if is_code(path, root)]


def is_code(path: str, root: str) -> bool:
    """Whether a change to this file could have turned a command green."""
    inside = path.startswith(root + os.sep) or not path.startswith("/tmp/")
    name = os.path.basename(path)
    return inside and not _PROSE.match(path) and (bool(_SOURCE.match(path)) or not is_log(name))


def cures(setups: Sequence[Action], failed: Action, error: str, cause: Cause) -> list[Action]:
    """Those that the error names, or else those of a kind that mends such an error."""
    job = job_of(failed.command)
    kinds = [(action, kind_of(action)) for action in setups]
    if job.tool == "git":
        wanted = ("git", "files", "setting")
        return [a for a, kind in kinds if kind == "git" or (kind in wanted and is_named(a, error))]
    kinds = [(a, kind) for a, kind in kinds if kind != "none" and _speaks(a, kind, error)]
    fitting = [a for a, kind in kinds if kind in _CURES[cause]]
    if cause == "an error":
        fitting = [action for action in fitting if _belongs_with(action, job)]
    named = [a for a, _ in kinds if cause != "a passing fault" and is_named(a, error)]
    if named:
        return [a for a, _ in kinds if a in named or (a in fitting and _rests_on(a))]
    if not fitting and cause in ("a missing file", "a missing database object"):
        return [a for a, kind in kinds if kind == "script"][-1:]
    return fitting


def is_named(action: Action, error: str) -> bool:
    """Whether the command and the error name the same thing, as `pyyaml` and `yaml` do."""
    paths = action.command.operands if action.command.program in _FILES else []
    if any(re.search(rf"(?<![\w-]){re.escape(path.strip('./'))}[/'\":]", error) for path in paths):
        return True
    said = _names(" ".join(re.sub(r"^\W*/\S*/(?=\S+/\S)", "", word) for word in error.split()))
    words = (*action.command.env, *action.command.words, *action.command.writes)
    own = _names(" ".join(re.sub(r"/\S*/(?=\S)", " ", word) for word in words))
    return any(a == b or (len(a) > 3 and a in b and len(b) < 3 * len(a)) for a in said for b in own)


def _names(text: str) -> set[str]:
    return set(re.findall(r"[a-z][a-z\d]{2,}", text.lower())) - _COMMON


def _belongs_with(action: Action, failed: Job) -> bool:
    """An error of unknown cause may have gone by itself, so any install will not do as its cure."""
    job, kind = job_of(action.command), kind_of(action)
    if kind == "install":
        names_a_package = job.purpose == "install" and any(t != "." for t in targets_of(job))
        return not names_a_package and len({job.ecosystem, failed.ecosystem} - {""}) < 2
    return kind != "build" or failed.purpose != "test" or job.tool == failed.tool


def _rests_on(action: Action) -> bool:
    """Other set-up may need it: a new or activated environment, or a running service."""
    return "venv" in action.text or kind_of(action) == "service"


def _copies_a_sample(action: Action) -> bool:
    operands = action.command.operands
    return action.command.program == "cp" and any(map(_SAMPLE.search, operands[:1]))


def _cleared(action: Action) -> Kind | None:
    names = {os.path.basename(path.rstrip("/")) for path in action.command.operands}
    if names & {"node_modules", ".venv", "venv"}:
        return "install"
    return "build" if names & SKIPPED_FOLDERS else None


def _only_writes(action: Action) -> bool:
    return action.command.program in ("cat", "echo", "printf", "tee", "head", "awk", "jq")


def _speaks(action: Action, kind: Kind, error: str) -> bool:
    """A Python module does not come from npm."""
    ecosystem = job_of(action.command).ecosystem
    spoken = [name for name, rule in _SPEAKS.items() if re.search(rule, error, re.I)]
    return kind != "install" or not (spoken and ecosystem) or ecosystem in spoken


def _kind_by_name(action: Action, job: Job) -> Kind:
    if action.in_background or (job.tool, job.task) == ("docker", "run"):
        return "service"
    operands = [word for word in action.command.operands if word.isidentifier() or ":" in word]
    words = {word for name in (job.tool, job.task, *operands[:3]) for word in name_words(name)}
    for kind in ("service", "schema", "install", "generate", "build"):
        if words & _VERBS[kind] and not {"-c", "-e"} & set(job.arguments[:1]):
            return kind
    if job.purpose == "build":
        return "build"
    is_own = job.tool in ("make", "npm", "python", "node") and bool(job.task)
    return (
        "script" if is_own or "/" in action.command.words[0] or job.tool.endswith(".sh") else "none"
    )
