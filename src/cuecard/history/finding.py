"""Finds the transcripts on this machine, groups them by session, and tells each one's project."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from cachetools import LRUCache

from cuecard.core import Core
from cuecard.errors import InvalidError
from cuecard.files import FileStamp, file_stamp, is_inside
from cuecard.hosts.history import FORMATS
from cuecard.hosts.history.records import Transcript
from cuecard.projects import git
from cuecard.projects.identity import Projects
from cuecard.schema.exchange import Remark
from cuecard.schema.projects import Workspace

_REMEMBERED_FILES = 20_000


@dataclass(slots=True)
class PastSession:
    """A session's files, the oldest first."""

    files: list[tuple[Transcript, FileStamp]] = field(default_factory=list)

    @property
    def first(self) -> Transcript:
        return next((file for file, _ in self.files if not file.agent), self.files[0][0])

    @property
    def size(self) -> int:
        return sum(stamp.size for _, stamp in self.files)


class Finder:
    """Lists sessions. It keeps what each file's first records said, in memory only."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self._described: LRUCache[tuple[Path, int], Transcript] = LRUCache(_REMEMBERED_FILES)

    def sessions(
        self,
        folders: Iterable[tuple[str, str]],
        skipped: list[Remark],
        give_way: Callable[[], None],
    ) -> list[PastSession]:
        """Return the sessions below each host's folder, the oldest first."""
        projects = self._core.projects
        known = [place for id in projects.ids() for place in projects.describe(id).places]
        found = []
        for host, folder in folders:
            for path in chain.from_iterable(map(Path(folder).glob, FORMATS[host].patterns)):
                give_way()
                stamp = file_stamp(path)
                try:
                    if stamp and (transcript := self._describe(host, path, stamp, known)):
                        found.append((transcript, stamp))
                except (OSError, InvalidError) as error:
                    skipped.append(unreadable(path, error))
        sessions: dict[tuple[str, str], PastSession] = {}
        lineages: dict[str, str] = {}
        # A fork starts at its parent's time, and is usually the one that was written last.
        for file, stamp in sorted(found, key=lambda f: (f[0].started, f[1].modified_ns, f[0].path)):
            lineage = lineages.get(file.lineage, file.lineage)
            lineages.setdefault(file.session, lineage)
            session = sessions.setdefault((file.host, file.session), PastSession())
            session.files.append((replace(file, lineage=lineage), stamp))
        return list(sessions.values())

    def _describe(
        self, host: str, path: Path, stamp: FileStamp, known: list[str]
    ) -> Transcript | None:
        key = (path, stamp.inode)
        if stamp.is_regular and key not in self._described:
            if (transcript := FORMATS[host].describe(path, known)) is None:
                return None
            self._described[key] = transcript
        return self._described.get(key)


def unreadable(path: Path, error: Exception) -> Remark:
    reason = f"{error.strerror}." if isinstance(error, OSError) else str(error)
    return Remark(where=shown(path), reason=reason)


def shown(path: Path) -> str:
    """Return a path as text that JSON can carry, whatever bytes its name has."""
    return str(path).encode(errors="replace").decode()


class Locator:
    """Tells the project of a folder from the past, for the length of one scan.

    Unlike `Projects.locate`, it registers no project unless asked, and knows folders that are gone.
    """

    def __init__(self, core: Core, here: Workspace | None, also: Sequence[str] = ()) -> None:
        self._core = core
        self._here = here
        self._also = [os.path.realpath(folder) for folder in also]
        self._found: dict[tuple[str, str, bool], Workspace | None] = {}
        described = [core.projects.describe(id) for id in core.projects.ids()]
        self._by_place = {place: each.project for each in described for place in each.places}
        self._by_origin = {each.origin: each.project for each in described if each.origin}

    def workspace(self, cwd: str, origin: str = "", *, register: bool = False) -> Workspace | None:
        """Return the workspace that `cwd` is or was in, or None if it is in no known project."""
        key = (cwd, origin, register)
        if key not in self._found:
            try:
                self._found[key] = self._find(Projects.real_folder(cwd), origin, register)
            except InvalidError:
                self._found[key] = None
        return self._found[key]

    def is_paused(self, cwd: str) -> bool:
        found = self.workspace(cwd)
        return bool(found and self._core.settings.is_paused(found.project))

    def _find(self, cwd: str, origin: str, register: bool) -> Workspace | None:
        # Reactions run a host's CLI in Cuecard's own folder.
        if is_inside(cwd, os.path.realpath(self._core.home.root)):
            return None
        exists = os.path.isdir(cwd)
        if not exists and self._here and any(is_inside(cwd, folder) for folder in self._also):
            return Workspace(self._here.project, cwd, cwd)
        projects = self._core.projects
        if found := projects.checkout_of(cwd, register=register):
            return found if exists else _removed_worktree(found)
        if found := projects.paused_folder_of(cwd):
            return found
        if exists:
            return projects.locate(cwd) if register or cwd in self._by_place else None
        former = [p for p in self._by_place if is_inside(cwd, p) and not os.path.isdir(p)]
        if former:
            root = max(former, key=len)
            return Workspace(self._by_place[root], root, cwd)
        project = self._by_origin.get(git.normalise_origin(origin, cwd)) if origin else None
        return Workspace(project, cwd, cwd) if project else None


def _removed_worktree(found: Workspace) -> Workspace:
    """Return a folder that is gone as a root of its own, if it was where worktrees are kept."""
    parents = Path(found.cwd).relative_to(found.root).parts[:-1]
    was_worktree = any(part.startswith(".") or "worktree" in part for part in parents)
    return Workspace(found.project, found.cwd, found.cwd) if was_worktree else found
