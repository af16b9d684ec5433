"""Runs a card's checks against a worktree, to tell whether the card may be outdated."""

import os
import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import re2

from cuecard.cards.citations import Citations
from cuecard.cards.globs import Glob
from cuecard.cards.worktree import OutOfTimeError, WorktreeReader, compiled, stays_inside
from cuecard.errors import InvalidError
from cuecard.schema.cards import Card, Check

State = Literal["passing", "failing", "unverifiable"]


@dataclass(frozen=True, slots=True)
class Result:
    """The state of one check."""

    check: Check
    state: State
    reason: str = ""


@dataclass(frozen=True, slots=True)
class Verdict:
    """The state of a card's checks and cited files, taken together."""

    state: Literal["none", "passing", "failing", "unverifiable"]
    reason: str = ""
    results: tuple[Result, ...] = ()


class Checker:
    def __init__(self) -> None:
        self._reader = WorktreeReader()
        self._citations = Citations()

    def anticipate(self, cards: Iterable[Card], root: str) -> None:
        """Start the git look-ups that the verdicts on these cards will wait for."""
        self._citations.anticipate(cards, root)

    def verdict(self, card: Card, root: str, deadline: float) -> Verdict:
        """Run the card's checks and look for its cited files, until `deadline` on `time.monotonic`.

        Call it when a card is saved, too: that is how a cited file which git has never seen is
        known to have existed.
        """
        results = tuple(self._run(check, root, deadline) for check in card.checks)
        if failing := next((r for r in results if r.state == "failing"), None):
            return Verdict("failing", failing.reason, results)
        if gone := self._citations.first_gone(card, root, deadline):
            return Verdict("failing", f"{gone} is gone", results)
        if unknown := next((r for r in results if r.state == "unverifiable"), None):
            return Verdict("unverifiable", unknown.reason, results)
        return Verdict("passing" if results else "none", "", results)

    def _run(self, check: Check, root: str, deadline: float) -> Result:
        # Imported and synced cards have not been through `validate_checks`.
        if problem := _problem(check):
            return Result(check, "unverifiable", problem)
        root, glob = os.path.realpath(root), Glob(check.target)
        if not os.path.isdir(root):
            return Result(check, "unverifiable", "the worktree is gone")
        if not stays_inside(root, glob.text if glob.is_literal else glob.folder):
            return Result(check, "unverifiable", f"{check.target} leads outside the worktree")
        paths = self._reader.find(root, glob, deadline)
        try:
            if check.type in ("glob_exists", "glob_absent"):
                return _judge_glob(check, next(paths, None))
            return self._grep(check, root, paths, deadline)
        except OutOfTimeError:
            return Result(check, "unverifiable", f"there was no time to read {check.target}")

    def _grep(self, check: Check, root: str, paths: Iterable[str], deadline: float) -> Result:
        wanted = check.type == "grep_present"
        has_path = has_read = False
        for path in paths:
            if time.monotonic() > deadline:
                raise OutOfTimeError
            found = self._reader.contains(root, path, check.pattern)
            if found and wanted:
                return Result(check, "passing")
            if found:
                return Result(check, "failing", f"{path} now has /{check.pattern}/")
            has_path, has_read = True, has_read or found is not None
        if has_read and wanted:
            return Result(check, "failing", f"{check.target} no longer has /{check.pattern}/")
        if has_read:
            return Result(check, "passing")
        if wanted and not has_path:
            return Result(check, "failing", f"no file matches {check.target}")
        return Result(check, "unverifiable", f"no readable text file matches {check.target}")


def validate_checks(checks: Iterable[Check]) -> None:
    """Raise `InvalidError` for a check that could never run."""
    for check in checks:
        if problem := _problem(check):
            raise InvalidError(f"checks: {problem}. Correct it and try again.")


def _judge_glob(check: Check, found: str | None) -> Result:
    if (found is not None) == (check.type == "glob_exists"):
        return Result(check, "passing")
    reason = f"{found} now exists" if found else f"no file matches {check.target}"
    return Result(check, "failing", reason)


def _problem(check: Check) -> str:
    """Return why the check cannot run, or nothing."""
    glob = Glob(check.target)
    leaves = glob.is_absolute or ".." in glob.segments or check.target[1:2] == ":"
    if leaves or not glob.text or not check.target.isprintable():
        return f"the target {check.target[:60]!r} must be a glob inside the project, without '..'"
    if check.type in ("glob_exists", "glob_absent"):
        return ""
    if not check.pattern:
        return f"{check.type} needs a pattern"
    try:
        compiled(check.pattern)
    except re2.error:
        return (
            f"the pattern {check.pattern[:60]!r} is not a valid RE2 expression"
            " (there are no lookarounds or backreferences)"
        )
    return ""
