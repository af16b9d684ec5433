"""Reads an imported instruction file again when it has changed."""

import hashlib
import logging
import os
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from cuecard.context.text import one_line
from cuecard.core import Core
from cuecard.errors import CuecardError
from cuecard.exchange.import_queue import ImportQueue
from cuecard.exchange.journal import FollowedFile, PastImports
from cuecard.files import FileStamp, file_stamp
from cuecard.projects.git import is_on_default_branch
from cuecard.schema.cards import USER_SHELF, project_shelf
from cuecard.schema.exchange import Imported
from cuecard.schema.projects import Workspace

log = logging.getLogger(__name__)

_MOST_BYTES = 8 * 1024 * 1024
_NAME_BYTES = 80
_MOST_NEWS = 3


def page_digest(path: str | Path) -> str:
    """Return a digest of a file's content, or "" if there is no such file."""
    stamp = file_stamp(path)
    return _digest(str(path), stamp) if stamp and stamp.is_regular else ""


@lru_cache(maxsize=2048)
def _digest(path: str, _stamp: FileStamp) -> str:
    with suppress(OSError), open(path, "rb") as file:
        return hashlib.blake2b(file.read(_MOST_BYTES), digest_size=12).hexdigest()
    return "unreadable"


class Follower:
    def __init__(self, core: Core, imports: ImportQueue, has_team: Callable[[str], bool]) -> None:
        self._core, self._imports, self._has_team = core, imports, has_team
        self._worker = ThreadPoolExecutor(1, "instructions")
        self._round: Future[None] | None = None
        self._looked_at: dict[str, str] = {}
        """By path, the digest that a file had at the last look."""
        self._news: dict[str, dict[str, str]] = defaultdict(dict)
        self.reload()

    def reload(self) -> None:
        by_shelf = defaultdict(list)
        for file in PastImports(self._core.store).followed():
            by_shelf[file.shelf].append(file)
        self._followed: dict[str, list[FollowedFile]] = dict(by_shelf)

    def refresh(self, workspace: Workspace, wait_s: float, *, is_start: bool = False) -> None:
        """Take up the changes to this workspace's files, waiting at most this long.

        Worktrees may differ. Only a session's start goes back to its own worktree's version, so
        that two sessions do not undo each other at every prompt.
        """
        changed = []
        for file in self._files(workspace):
            path = os.path.normpath(os.path.join(workspace.root, file.source))
            digest = page_digest(path)
            if digest != file.digest and (is_start or digest != self._looked_at.get(path)):
                changed.append((file.source, path))
            self._looked_at[path] = digest
        is_behind_an_import = self._imports.is_running and not self.is_busy()
        if changed:
            self._round = self._worker.submit(self._read, workspace, changed)
        if self._round and changed and not is_behind_an_import:
            wait([self._round], wait_s)

    def news(self, project: str) -> str:
        """Return, once, what the user should hear of the files that were read again."""
        return " ".join(list(self._news.pop(project, {}).values())[:_MOST_NEWS])

    def is_busy(self) -> bool:
        return self._round is not None and not self._round.done()

    def close(self) -> None:
        self._worker.shutdown(cancel_futures=True)

    def _files(self, workspace: Workspace) -> list[FollowedFile]:
        shelf = project_shelf(workspace.project)
        own = self._followed.get(shelf, [])
        # An old branch would otherwise take the whole team back to its rules.
        if own and self._has_team(shelf) and not is_on_default_branch(workspace):
            own = []
        return [*own, *self._followed.get(USER_SHELF, [])]

    def _read(self, workspace: Workspace, changed: list[tuple[str, str]]) -> None:
        from cuecard.exchange.running import import_again

        for source, path in changed:
            file = next((each for each in self._files(workspace) if each.source == source), None)
            # A repository could point a link anywhere.
            if not file or file.digest == page_digest(path) or os.path.realpath(path) != path:
                continue
            name = one_line(source.replace(str(Path.home()), "~", 1), _NAME_BYTES)
            try:
                line = _news(name, import_again(self._core, workspace, self._imports, file))
            except (CuecardError, OSError) as error:
                line = f"Cuecard cannot read {name} again: {one_line(str(error), 200)}"
            except Exception:
                log.exception("An instruction file could not be read again")
                line = ""
            self.reload()
            if line:
                self._news[workspace.project][source] = line


def _news(name: str, report: Imported) -> str:
    counts = {"new": report.imported, "edited": report.updated, "retired": report.retired}
    counts["waiting for `cuecard review`"] = report.drafts
    if changes := ", ".join(f"{count:,} {what}" for what, count in counts.items() if count):
        return f"Cuecard: the cards from {name} changed with it: {changes}."
    if report.skipped and not report.merged:
        return f"Cuecard cannot read {name} again: {one_line(report.skipped[0].reason, 200)}"
    return ""
