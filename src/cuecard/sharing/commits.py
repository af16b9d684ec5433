"""Asks git, without changing anything, where a version of a card's file was committed.

A file that is gone or older than before may be somebody's edit, or only another branch's view.
"""

import os
import posixpath
from functools import cached_property
from typing import Literal

from cuecard.projects.git import find_checkout
from cuecard.projects.programs import output_of

Standing = Literal["in_history", "elsewhere", "uncommitted"]
"""In the commits that lead to the checkout; only in another branch or a stash; or in none."""

_TIMEOUT_S = 10
_LOG = (
    *("git", "--literal-pathspecs", "-c", "log.follow=false", "log", "-z", "-m", "--raw", "--root"),
    *("--relative", "--no-abbrev", "--no-renames", "--no-show-signature", "--format="),
    *("--no-color", "--full-history", "--ignore-missing"),
)


class Commits:
    """The commits of one folder. Git is run on first need, and at most twice."""

    def __init__(self, folder: str) -> None:
        self._folder = folder

    def standing(self, name: str, blob: str = "") -> Standing:
        """Return where a file was committed, with this content if `blob` is given.

        If git fails, the answer is `elsewhere`, on which nothing is retired or undone.
        """
        wanted = blob or posixpath.normpath(name)
        if self._own is None or self._others is None:
            return "elsewhere"
        if wanted in self._own:
            return "in_history"
        return "elsewhere" if wanted in self._others else "uncommitted"

    @cached_property
    def _own(self) -> set[str] | None:
        return self._names_and_blobs("HEAD")

    @cached_property
    def _others(self) -> set[str] | None:
        return self._names_and_blobs("--all", "--reflog", "--not", "HEAD")

    def _names_and_blobs(self, *commits: str) -> set[str] | None:
        if not find_checkout(self._folder, os.path.realpath(os.path.expanduser("~"))):
            return set()
        output = output_of([*_LOG, *commits, "--", "."], self._folder, _TIMEOUT_S)
        if output is None:
            return None
        # Each change is ":mode mode old-blob new-blob status", and then the name.
        parts = [part.strip("\n") for part in output.split("\0")]
        return {part.split()[3] if part.startswith(":") else part for part in parts}
