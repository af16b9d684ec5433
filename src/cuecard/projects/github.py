"""Open issues and pull requests, from `gh`. They are cached, and refreshed in the background."""

import json
import logging
import threading
import time
from concurrent.futures import Future
from dataclasses import asdict
from functools import partial

from cachetools import LRUCache

from cuecard.clock import Clock
from cuecard.masking import excerpt
from cuecard.projects.programs import output_of
from cuecard.schema.projects import OpenItems, Workspace
from cuecard.storage.database import Database
from cuecard.threads import run_aside, wait_for

log = logging.getLogger(__name__)

FIRST_WAIT_S = 0.9
_FRESH_S = 300
_USABLE_S = 7 * 86400
_TIMEOUT_S = 30
_LISTED = 1000
_TITLES = 5
_REMEMBERED_TRIES = 2000
_CONNECTIONS = {"issue": "issues", "pr": "pullRequests"}
_COUNT_QUERY = (
    "query($owner: String!, $name: String!)"
    " { repository(owner: $owner, name: $name) { items: %s(states: OPEN) { totalCount } } }"
)


class GitHub:
    def __init__(self, activity: Database, clock: Clock) -> None:
        self._activity = activity
        self._clock = clock
        self._lock = threading.Lock()
        self._tried: LRUCache[tuple[str, str], float] = LRUCache(_REMEMBERED_TRIES)

    def open_items(self, workspace: Workspace, wait_s: float) -> dict[str, OpenItems]:
        """Return the open items under `issue` and `pr`, and refresh old ones in the background.

        Only a project's first call waits, and only if nothing is cached.
        """
        now = self._clock().timestamp()
        cached = self._cached(workspace.project, now)
        first_tries = []
        with self._lock:
            for kind in _CONNECTIONS:
                tried = self._tried.get((workspace.project, kind))
                if tried is None or now - tried > _FRESH_S:
                    self._tried[workspace.project, kind] = now
                    fetch = run_aside(partial(self._fetch, workspace, kind), "gh")
                    fetch.add_done_callback(_log_failure)
                    first_tries += [fetch] if tried is None and not cached else []
        if not first_tries:
            return cached
        wait_for(first_tries, time.monotonic() + min(wait_s, FIRST_WAIT_S))
        return self._cached(workspace.project, now)

    def _cached(self, project: str, now: float) -> dict[str, OpenItems]:
        sql = "SELECT kind, body FROM github WHERE project = ? AND fetched_at > ? ORDER BY kind"
        rows = self._activity.rows(sql, (project, now - _USABLE_S))
        return {kind: OpenItems(**json.loads(body)) for kind, body in rows}

    def _fetch(self, workspace: Workspace, kind: str) -> None:
        items = _list_open(workspace.root, kind)
        if items:
            row = (workspace.project, kind, self._clock().timestamp(), json.dumps(asdict(items)))
            self._activity.execute("INSERT OR REPLACE INTO github VALUES (?, ?, ?, ?)", row)


def _log_failure(fetch: Future[None]) -> None:
    if error := fetch.exception():
        log.error("Open issues and pull requests were not refreshed", exc_info=error)


def _list_open(root: str, kind: str) -> OpenItems | None:
    command = ["gh", kind, "list", "--state", "open", "--limit", str(_LISTED)]
    output = output_of([*command, "--json", "number,title"], root, _TIMEOUT_S)
    try:
        listed = sorted(json.loads(output or ""), key=lambda item: -int(item["number"]))
        newest = [excerpt(f"#{item['number']} {item['title']}", 200) for item in listed[:_TITLES]]
    except (ValueError, TypeError, KeyError):
        return None
    if len(listed) < _LISTED:
        return OpenItems(len(listed), newest)
    total = _count_open(root, kind)
    return OpenItems(total or len(listed), newest, exact=total is not None)


def _count_open(root: str, kind: str) -> int | None:
    command = ["gh", "api", "graphql", "-F", "owner={owner}", "-F", "name={repo}"]
    query = _COUNT_QUERY % _CONNECTIONS[kind]
    output = output_of([*command, "-f", f"query={query}"], root, _TIMEOUT_S)
    try:
        return int(json.loads(output or "")["data"]["repository"]["items"]["totalCount"])
    except (ValueError, TypeError, KeyError):
        return None
