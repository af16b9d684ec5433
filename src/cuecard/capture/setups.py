"""Tells set-up commands, such as an install or a migration, from the rest."""

import os
import re
from typing import Literal

from cuecard.capture.jobs import Job, job_of, name_words, only_looks
from cuecard.capture.risks import runs_a_download
from cuecard.capture.weakening_options import is_cosmetic
from cuecard.cards.worktree import SKIPPED_FOLDERS
from cuecard.shell.actions import Action
from cuecard.wordlists import word_set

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
FILE_TOOLS = word_set("mkdir chmod chown cp ln touch rm rmdir mv tar unzip")
_UPDATES = word_set(
    "update upgrade lock fetch vendor link get mod uninstall remove generate-lockfile"
)
_GIT_SETS_UP = word_set("config fetch pull stash remote submodule lfs init rebase merge branch")
_SAMPLE = re.compile(r"[._-](?:example|sample|template|dist|defaults?)\b")
_CHANGES_SCHEMA = re.compile(r"(?i)\b(?:create|alter|grant|insert)\b|\.sql\b")


def kind_of(action: Action) -> Kind:
    command, job = action.command, job_of(action.command)
    if runs_a_download(action.text):
        return "install"
    if command.program == "export" and all(map(is_cosmetic, command.operands)):
        return "none"
    if not command.words or command.program in _SETS:
        return "install" if job.purpose == "install" else "setting"
    if copies_a_sample(action):
        return "setting"
    if command.program == "rm" and (cleared := _cleared(action)):
        return cleared
    if command.program in FILE_TOOLS or only_writes(action):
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
    is_chore = action.command.program in FILE_TOOLS | {"kill", "pkill"}
    return bool(action.command.words) and not (is_chore or only_looks(job_of(action.command)))


def copies_a_sample(action: Action) -> bool:
    operands = action.command.operands
    return action.command.program == "cp" and any(map(_SAMPLE.search, operands[:1]))


def _cleared(action: Action) -> Kind | None:
    names = {os.path.basename(path.rstrip("/")) for path in action.command.operands}
    if names & {"node_modules", ".venv", "venv"}:
        return "install"
    return "build" if names & SKIPPED_FOLDERS else None


def only_writes(action: Action) -> bool:
    return action.command.program in ("cat", "echo", "printf", "tee", "head", "awk", "jq")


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
