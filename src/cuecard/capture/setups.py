"""Picks, from what ran between a failure and a pass, the steps that mattered."""

import os
import re
from collections.abc import Sequence

from cuecard.capture.forms import parts_of, sets_state
from cuecard.capture.risks import downloads, runs_a_download
from cuecard.capture.steps import Step
from cuecard.cards.worktree import SKIPPED_FOLDERS
from cuecard.shell.actions import Action
from cuecard.shell.commands import Command
from cuecard.shell.jobs import Job, job_of
from cuecard.wordlists import word_set

FILE_TOOLS = word_set("mkdir chmod chown cp ln touch rm rmdir mv tar unzip")
WRITERS = word_set("cat echo printf tee head awk jq")
_LANGUAGES = {
    "python": word_set("python pip uv poetry pytest tox"),
    "node": word_set("node npm pnpm yarn bun jest vitest"),
    "rust": word_set("cargo"),
    "go": word_set("go"),
    "ruby": word_set("ruby gem bundle rspec"),
}
# Words that commands and errors share by chance.
_COMMON = word_set(
    "error install run npm pip python make node file directory such not found the named module git"
    " cannot find could for and with bin usr lib tmp home dev src test tests add export cargo psql"
    " failed from set scripts exist does create command server package config json main app"
    " no to in is of on at py js ts go all spec"
)
_GIT_WORK = word_set("add commit push checkout switch tag rm mv")
_SAMPLE = re.compile(r"[._-](?:example|sample|template|dist|defaults?)\b")
_UNDECLARED = re.compile(r":\d+: .*(?:undeclared|undefined|not defined)")
_CHANGES_A_DATABASE = re.compile(r"(?i)\b(?:create|alter|grant|insert) |\.sql\b")


def steps_that_mattered(
    since: Sequence[Action], failed: Action, step: Step
) -> tuple[list[Action], bool]:
    """Return the steps that may have mended the error, and whether the error accounts for them.

    A step is kept unless it plainly has no part in it, since a fix that lacks one fails.
    """
    job = job_of(failed.command)
    candidates = [action for action in since if _may_matter(action, job, step)]
    named = [action for action in candidates if is_named(action, step)]
    fitting = [action for action in candidates if _fits(action, job, step)]
    kept = [action for action in candidates if action in named or action in fitting]
    if not kept:
        scripts = [action for action in candidates if _is_a_task(action.command)]
        is_only_change = step.cause == "absent" and len(scripts) == 1
        # For a name that the code lacks, the script may well have edited that code.
        is_only_change = is_only_change and not _UNDECLARED.search(step.error)
        return scripts[-2:], is_only_change
    # A download, or a file that was written, comes with the step that uses it.
    used = {name for action in kept for name in _files(action.command)}
    brought = [a for a in since if downloads(a.command) and used & _files(a.command)]
    kept += [action for action in candidates if sets_state(action)]
    return [action for action in since if action in kept or action in brought], True


def is_named(action: Action, step: Step) -> bool:
    """Return True if the command and the error name one thing, or the output suggests it."""
    command, job = action.command, job_of(action.command)
    paths = command.operands if command.program in FILE_TOOLS else []
    if any(re.search(rf"(?<![\w-]){re.escape(p.strip('./'))}[/'\":]", step.error) for p in paths):
        return True
    if job.task and step.mentions(" ".join(job.head)) and job.tool != "git":
        return True
    said = " ".join(re.sub(r"^\W*/\S*/(?=\S+/\S)", "", word) for word in step.error.split())
    words = (*command.env, *command.words, *command.writes)
    shared = shared_names(said, " ".join(re.sub(r"/\S*/(?=\S)", " ", word) for word in words))
    # An error that repeats the command's own argument has not named what is lacking.
    given = " ".join(w for a in step.script.actions for w in job_of(a.command).arguments)
    return bool(shared - shared_names(said, given))


def shared_names(one: str, other: str, least: int = 3) -> set[str]:
    """Return the telling words of `one` that `other` has too, as `pyyaml` has `yaml`."""
    ours, theirs = (
        {word for word in re.findall(r"[a-z][a-z\d]+", text.lower()) if len(word) >= least}
        - _COMMON
        for text in (one, other)
    )
    return {a for a in ours for b in theirs if a == b or (3 < len(a) > len(b) / 3 and a in b)}


def language_of(job: Job) -> str:
    """Return the language whose packages or tests the tool handles, if that is well known."""
    return next((language for language, tools in _LANGUAGES.items() if job.tool in tools), "")


def is_chore(command: Command) -> bool:
    """Return True for handling files and processes, which is never the job itself."""
    is_staging = command.program == "git" and job_of(command).task == ("add",)
    return is_staging or command.program in FILE_TOOLS | WRITERS | {"kill", "pkill"}


def copies_a_sample(command: Command) -> bool:
    return command.program == "cp" and any(map(_SAMPLE.search, command.operands[:1]))


def _may_matter(action: Action, failed: Job, step: Step) -> bool:
    command, job = action.command, job_of(action.command)
    if step.cause == "transient" or job.purpose == "look" or job.is_check:
        return False
    if job.purpose == "format" and step.blames(failed):
        return False
    # The same task on something else is other work.
    is_same_task = job.task and (job.tool, job.task) == (failed.tool, failed.task)
    if is_same_task and not (job.purpose or parts_of(command).options):
        return False
    if sets_state(action):
        return bool(command.env and parts_of(command).variables) or bool(
            command.words and (command.program != "export" or parts_of(command).variables)
        )
    if job.tool == "git":
        is_bare = job.task in (("branch",), ("remote",), ("config",)) and len(job.arguments) < 2
        is_setup = failed.tool == "git" or job.task in (("submodule",), ("lfs",))
        return (
            is_setup
            and not is_bare
            and "--abort" not in job.arguments
            and _GIT_WORK.isdisjoint(job.task)
        )
    languages = {language_of(job), language_of(failed)} - {""}
    return not downloads(command) and (job.purpose != "install" or len(languages) < 2)


def _fits(action: Action, failed: Job, step: Step) -> bool:
    """Return True for a step of a kind that mends such an error, whatever it names."""
    command, job = action.command, job_of(action.command)
    if sets_state(action) or job.tool == "git" or runs_a_download(action.text):
        return True
    if job.purpose == "format":
        return failed.purpose == "lint" or step.mentions("lint") or "format" in step.errors.lower()
    if step.cause == "assertion":
        return job.purpose == "prepare" and "clean" not in job.task
    if command.program in FILE_TOOLS:
        names = {os.path.basename(path.rstrip("/")) for path in command.operands}
        return copies_a_sample(command) or (
            command.program == "rm" and bool(names & SKIPPED_FOLDERS)
        )
    if job.purpose == "install":
        # An error of unknown cause may have gone by itself, so not any package will do.
        return step.cause == "absent" or not set(parts_of(command).targets) - {"."}
    if job.purpose == "build":
        return step.cause == "absent" or (job.tool == failed.tool and not step.failed_tests)
    is_service = action.in_background or (job.tool, job.task) == ("docker", ("run",))
    changes_a_database = _CHANGES_A_DATABASE.search(f"{action.text} {command.stdin}")
    return job.purpose == "prepare" or (
        step.cause == "absent" and bool(is_service or changes_a_database)
    )


def _is_a_task(command: Command) -> bool:
    job = job_of(command)
    return (
        not is_chore(command) and job.purpose != "format" and bool(job.task or "/" in job.head[0])
    )


def _files(command: Command) -> set[str]:
    paths = (*command.words[:1], *command.operands, *command.writes)
    return {os.path.basename(path.rstrip("/")).removesuffix(".git") for path in paths}
