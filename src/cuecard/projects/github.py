"""Open issues and pull requests, from `gh`. They are cached, and refreshed in the background."""

import json
import logging
import os
import threading
import time
from collections.abc import Mapping
from concurrent.futures import Future
from dataclasses import asdict
from functools import partial

from cachetools import LRUCache

from cuecard.clock import Clock
from cuecard.projects.gh import ask_for_open_items
from cuecard.schema.projects import OpenItems, Workspace
from cuecard.storage.database import Database
from cuecard.threads import run_aside, wait_for

log = logging.getLogger(__name__)

FIRST_WAIT_S = 0.9
_FRESH_S = 300
_USABLE_S = 7 * 86400
_REMEMBERED = 1000


class GitHub:
    def __init__(self, activity: Database, clock: Clock) -> None:
        self._activity = activity
        self._clock = clock
        self._lock = threading.Lock()
        self._tried: LRUCache[str, float] = LRUCache(_REMEMBERED)
        self._shells: LRUCache[str, Mapping[str, str]] = LRUCache(_REMEMBERED)

    def note_shell(self, cwd: str, variables: Mapping[str, str]) -> None:
        """Keep, in memory only, the variables with which to run `gh` for this folder."""
        if variables and "\0" not in cwd:
            folder = os.path.realpath(cwd)
            with self._lock:
                self._shells[folder] = variables

    def open_items(self, workspace: Workspace, wait_s: float) -> dict[str, OpenItems]:
        """Return the open items under `issue` and `pr`, and refresh old ones in the background.

        Only a project's first call waits, and only if nothing is cached.
        """
        now = self._clock().timestamp()
        cached = self._cached(workspace.project, now)
        with self._lock:
            tried = self._tried.get(workspace.project)
            if tried is not None and now - tried <= _FRESH_S:
                return cached
            self._tried[workspace.project] = now
            shell = self._shells.get(workspace.cwd) or self._shells.get(workspace.root) or {}
        fetch = run_aside(partial(self._fetch, workspace, shell), "gh")
        fetch.add_done_callback(_log_failure)
        if tried is not None or cached:
            return cached
        wait_for([fetch], time.monotonic() + min(wait_s, FIRST_WAIT_S))
        return self._cached(workspace.project, now)

    def _cached(self, project: str, now: float) -> dict[str, OpenItems]:
        sql = "SELECT kind, body FROM github WHERE project = ? AND fetched_at > ? ORDER BY kind"
        rows = self._activity.rows(sql, (project, now - _USABLE_S))
        return {kind: OpenItems(**json.loads(body)) for kind, body in rows}

    def _fetch(self, workspace: Workspace, shell: Mapping[str, str]) -> None:
        for kind, items in ask_for_open_items(workspace.root, shell).items():
            row = (workspace.project, kind, self._clock().timestamp(), json.dumps(asdict(items)))
            self._activity.execute("INSERT OR REPLACE INTO github VALUES (?, ?, ?, ?)", row)


def _log_failure(fetch: Future[None]) -> None:
    if error := fetch.exception():
        log.error("Open issues and pull requests were not refreshed", exc_info=error)
