"""Notices that a file which a card cites is gone.

Cards also name files of other projects, and files that should never exist. So a missing file
counts only with evidence that this worktree once had it.
"""

import math
import os
import re
import threading
import time
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache
from itertools import chain

from cachetools import LRUCache

from cuecard.cards.globs import Glob, split_exclusions
from cuecard.cards.worktree import SKIPPED_FOLDERS
from cuecard.projects.programs import output_of
from cuecard.schema.cards import Card

_PATH = re.compile(
    r"(?<![\w./~:@$\\*{}<>-])(?:\./)?((?:[\w.-]{1,80}/){0,12}[\w-][\w.-]{0,80}\.[A-Za-z]\w{0,7})"
    r"(?![\w/*(-]|\.\w)"
)
_BARE_FILE = re.compile(
    r".*\.(?:py|[jt]sx?|rs|go|rb|java|c|h|cpp|sh|sql|md|toml|ya?ml|json|ini|cfg|txt|lock)"
)
_MAX_CITED = 8
_MAX_KNOWN = 10_000
_MAX_WAIT_SECONDS = 0.1
_ASK_AGAIN_SECONDS = 300
_NEVER = (-math.inf, None)


class Citations:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        # Both are by worktree and path: files that were there, and what git was asked and when.
        self._seen: LRUCache[tuple[str, str], bool] = LRUCache(_MAX_KNOWN)
        self._asked: LRUCache[tuple[str, str], tuple[float, Future[bool]]] = LRUCache(_MAX_KNOWN)
        self._git = ThreadPoolExecutor(1, thread_name_prefix="citations")

    def anticipate(self, cards: Iterable[Card], root: str) -> None:
        """Ask git, in the background, whether the missing cited files were ever here.

        Most never were, and one run of git can say so for them all.
        """
        now = time.monotonic()
        paths = [
            path
            for path in dict.fromkeys(chain.from_iterable(map(_cited_by, cards)))
            if now - self._last_asked(root, path)[0] > _ASK_AGAIN_SECONDS
            if not self._was_seen(root, path) and not os.path.lexists(os.path.join(root, path))
        ]
        if not paths or not os.path.lexists(os.path.join(root, ".git")):
            return
        any_existed = self._git.submit(_in_history, root, paths)

        def existed(path: str) -> bool:
            return any_existed.result() and (len(paths) == 1 or _in_history(root, [path]))

        with self._lock:
            for path in paths:
                self._asked[root, path] = now, self._git.submit(existed, path)

    def first_gone(self, card: Card, root: str, deadline: float) -> str:
        """Return the first cited file that is gone, or nothing."""
        self.anticipate([card], root)
        deadline = min(deadline, time.monotonic() + _MAX_WAIT_SECONDS)
        for path in _cited_by(card):
            if os.path.lexists(os.path.join(root, path)):
                with self._lock:
                    self._seen[root, path] = True
            elif self._was_seen(root, path) or self._existed(card, root, path, deadline):
                return path
        return ""

    def _was_seen(self, root: str, path: str) -> bool:
        with self._lock:
            return self._seen.get((root, path), False)

    def _last_asked(self, root: str, path: str) -> tuple[float, Future[bool] | None]:
        with self._lock:
            return self._asked.get((root, path), _NEVER)

    def _existed(self, card: Card, root: str, path: str, deadline: float) -> bool:
        if not os.path.lexists(os.path.join(root, ".git")):
            return _folder_changed_since(card, root, path)
        asked_at, answer = self._last_asked(root, path)
        wait = min(deadline, asked_at + _MAX_WAIT_SECONDS) - time.monotonic()
        try:
            return answer is not None and answer.result(max(0, wait))
        except TimeoutError:
            return False


def _cited_by(card: Card) -> list[str]:
    # A fix quotes an error, which is often about a missing file. Another project's cards,
    # and a guard's files, say nothing of what should be here.
    if card.fix or card.guard or card.scope != "project":
        return []
    return _cited(card.summary, card.detail[:4000], tuple(split_exclusions(card.on_file)[0]))


@lru_cache(maxsize=512)
def _cited(summary: str, detail: str, on_file: tuple[str, ...]) -> list[str]:
    paths = [glob.text for glob in map(Glob, on_file) if glob.is_literal and not glob.is_absolute]
    words = (word for word in f"{summary} {detail}".split() if "." in word[:-1])
    named = _PATH.findall(" ".join(words))
    paths += [path for path in named if "/" in path or _BARE_FILE.fullmatch(path)]
    unwanted = SKIPPED_FOLDERS | {"..", ""}
    kept = (path for path in paths if unwanted.isdisjoint(path.split("/")) and "\0" not in path)
    return list(dict.fromkeys(kept))[:_MAX_CITED]


def _folder_changed_since(card: Card, root: str, path: str) -> bool:
    """Return True if the file's folder changed after the card was made.

    Without git, that is the only trace that a deleted file leaves.
    """
    folder = os.path.dirname(path)
    try:
        changed = os.stat(os.path.join(root, folder)).st_mtime
    except OSError:
        return False
    return bool(folder) and changed >= card.created_at.timestamp()


def _in_history(root: str, paths: list[str]) -> bool:
    command = ["git", "--literal-pathspecs", "rev-list", "-1", "HEAD", "--", *paths]
    return bool(output_of(command, root, timeout=3))
