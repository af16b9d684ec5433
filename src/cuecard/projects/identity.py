"""Gives each project an id, and finds it again from any of its folders."""

import hashlib
import os
import secrets
import sqlite3
import threading
from dataclasses import dataclass
from functools import partial

from cachetools import LRUCache

from cuecard.clock import Clock
from cuecard.errors import InvalidError, NotFoundError
from cuecard.files import file_stamp, is_inside
from cuecard.projects import git
from cuecard.projects.marks import folder_mark
from cuecard.schema.projects import Project, Workspace
from cuecard.settings import SettingsFile
from cuecard.storage.database import Database

_REMEMBERED_PLACES = 1000


@dataclass(frozen=True, slots=True)
class _Place:
    """A folder that is new to the store, and the project that it belongs to."""

    path: str
    project: str
    mark: str
    origin: str | None
    head: str | None
    found_by: str
    moved_from: int | None = None
    """The row of the place where this folder used to be."""


class Projects:
    def __init__(self, store: Database, clock: Clock, settings: SettingsFile) -> None:
        self._store = store
        self._clock = clock
        self._settings = settings
        self._user_home = os.path.realpath(os.path.expanduser("~"))
        # Transactions take this lock, so nothing may wait for the store's writer while it is held.
        self._lock = threading.Lock()
        self._known: LRUCache[str, tuple[object, str]] = LRUCache(_REMEMBERED_PLACES)
        self._unsaved: LRUCache[str, _Place] = LRUCache(_REMEMBERED_PLACES)

    def locate(self, cwd: str, began_in: str | None = None) -> Workspace:
        """Return the project and the worktree that hold `cwd`, registering them if they are new.

        `began_in` is the session's folder, which holds its subfolders even without git.
        """
        cwd = _real_folder(cwd)
        checkout = git.find_checkout(cwd, self._user_home)
        if checkout:
            project = self._project_at(checkout.main_folder, checkout)
            return Workspace(project, checkout.root, cwd, checkout.git_dir, checkout.common_dir)
        root = self._enclosing_folder(cwd, began_in)
        return Workspace(self._project_at(root, None), root, cwd)

    def describe(self, project: str, workspace: Workspace | None = None) -> Project:
        places = self._store.rows("SELECT * FROM places WHERE project = ? ORDER BY id", (project,))
        folder = _main_folder(workspace) if workspace else None
        here = next((place for place in places if place["path"] == folder), None)
        paths = [place["path"] for place in places if place["path"]]
        origins = [place["origin"] for place in [here, *places] if place and place["origin"]]
        return Project(
            project=project,
            name=self._store.value("SELECT name FROM projects WHERE id = ?", (project,)) or "",
            root=workspace.root if workspace else next(filter(os.path.isdir, paths), ""),
            origin=origins[0] if origins else None,
            found_by=here["found_by"] if here else "",
            places=paths,
        )

    def ids(self) -> list[str]:
        return [row[0] for row in self._store.rows("SELECT id FROM projects ORDER BY name, id")]

    def find(self, target: str) -> str:
        """Return the project that an id or a path names. The path need not exist any more."""
        if target in self.ids():
            return target
        if os.path.isdir(target):
            return self.locate(target).project
        sql = "SELECT project FROM places WHERE path = ?"
        if project := self._store.value(sql, (os.path.realpath(target),)):
            return str(project)
        raise NotFoundError(f"No project has the id or path {target}. See `cuecard project list`.")

    def create_for(self, workspace: Workspace) -> str:
        """Add a project that is named after this checkout, and return its id."""
        project = self._new_id(secrets.token_hex(8))
        self._add_project(project, _main_folder(workspace))
        return project

    def link(self, workspace: Workspace, project: str) -> bool:
        """Move this checkout to `project`. Return True if its former project has no place left."""
        with self._store.write() as connection:
            connection.execute(
                "UPDATE places SET project = ?, found_by = 'linked by hand' WHERE path = ?",
                (project, _main_folder(workspace)),
            )
            self._store.after_commit(self._forget_places)
        return not any(map(os.path.isdir, self.describe(workspace.project).places))

    def expect(self, project: str, name: str, origin: str | None, paths: list[str]) -> None:
        """Add a project of another machine. A checkout joins it by its origin or its old path."""
        with self._store.write() as connection:
            row = (project, name, self._clock().timestamp())
            connection.execute("INSERT OR IGNORE INTO projects VALUES (?, ?, ?)", row)
            connection.executemany(
                "INSERT OR IGNORE INTO places VALUES (NULL, ?, ?, '', ?, NULL, 'imported')",
                [(path, project, origin) for path in ([None] if origin else paths)],
            )

    def remove(self, project: str) -> None:
        with self._store.write():
            self._store.execute("DELETE FROM projects WHERE id = ?", (project,))
            self._store.after_commit(self._forget_places)

    def _enclosing_folder(self, folder: str, began_in: str | None) -> str:
        """Return the project folder of a plain folder: itself, its session's, or a paused one."""
        current = folder
        while not is_inside(self._user_home, current):
            with self._lock:
                unsaved = self._unsaved.get(current)
            row = self._row_at(current)
            project = unsaved.project if unsaved else row and row["project"]
            if project and (current == began_in or self._settings.get(project).paused):
                return current
            current, below = os.path.dirname(current), current
            if current == below:
                break
        return folder

    def _project_at(self, path: str, checkout: git.Checkout | None) -> str:
        mark = folder_mark(path)
        state: object = mark
        if checkout:
            # A new remote changes the first file, and the first commit makes the second.
            config, log = (os.path.join(checkout.common_dir, name) for name in ("config", "logs"))
            state = (mark, file_stamp(config), os.path.exists(log))
        with self._lock:
            known = self._known.get(path)
        if known and known[0] == state:
            return known[1]
        origin = git.origin_of(checkout) if checkout else None
        here = self._row_at(path)
        is_same = here is not None and _is_same(here, checkout, mark, origin)
        head = here["head"] if here and is_same else None
        head = head or (git.head_of(checkout) if checkout else None)
        if not (here and is_same):
            place = self._new_place(path, mark, origin, head)
            self._store.write_or_defer(partial(self._save, place), key=place)
            return place.project
        if (here["mark"], here["origin"], here["head"]) != (mark, origin, head):
            sql = "UPDATE places SET mark = ?, origin = ?, head = ? WHERE id = ?"
            row = (mark, origin, head, here["id"])
            self._store.write_or_defer(partial(self._store.execute, sql, row), key=(sql, row))
        # Only what is committed is remembered. Read again, since `link` may have come between.
        elif not self._store.connection.in_transaction:
            with self._lock:
                if self._row_at(path) == here:
                    self._known[path] = (state, here["project"])
        return str(here["project"])

    def _new_place(self, path: str, mark: str, origin: str | None, head: str | None) -> _Place:
        """Decide which project a new folder belongs to, without writing to the store."""
        with self._lock:
            # Another thread may have decided, or even saved it, in the meantime.
            unsaved, saved = self._unsaved.get(path), self._row_at(path)
            if unsaved and (unsaved.mark, unsaved.origin) == (mark, origin):
                return unsaved
            if saved and (saved["mark"], saved["origin"], saved["head"]) == (mark, origin, head):
                return _Place(path, saved["project"], mark, origin, head, saved["found_by"])
            moved_from = None
            if mark and (moved := self._store.row("SELECT * FROM places WHERE mark = ?", (mark,))):
                project, found_by = moved["project"], "the same folder, moved or renamed"
                if not moved["path"] or folder_mark(moved["path"]) != mark:
                    moved_from = moved["id"]
            elif project := self._project_with(origin):
                found_by = "the same origin URL"
            else:
                project, found_by = self._new_id(mark or path), "first seen at this path"
            place = _Place(path, project, mark, origin, head, found_by, moved_from)
            self._unsaved[path] = place
            return place

    def _project_with(self, origin: str | None) -> str | None:
        sql = "SELECT project FROM places WHERE origin = ? ORDER BY id"
        unsaved = (p.project for p in self._unsaved.values() if origin and p.origin == origin)
        return self._store.value(sql, (origin,)) or next(unsaved, None)

    def _new_id(self, seed: str) -> str:
        """Return a free id. It follows from the folder, so that a pause outlives a lost store."""
        project = "p" + hashlib.sha256(os.fsencode(seed)).hexdigest()[:16]
        is_taken = self._store.value("SELECT 1 FROM projects WHERE id = ?", (project,))
        return "p" + secrets.token_hex(8) if is_taken else project

    def _save(self, place: _Place) -> None:
        """Store a new place and its project, unless another thread already has."""
        self._store.after_commit(partial(self._mark_saved, place))
        row = (place.path, place.project, place.mark, place.origin, place.head, place.found_by)
        saved = self._row_at(place.path)
        if saved and (saved["mark"], saved["origin"], saved["head"]) == row[2:5]:
            return
        self._add_project(place.project, place.path)
        self._store.execute("UPDATE places SET path = NULL WHERE path = ?", (place.path,))
        self._store.execute("DELETE FROM places WHERE id = ?", (place.moved_from,))
        self._store.execute("INSERT INTO places VALUES (NULL, ?, ?, ?, ?, ?, ?)", row)

    def _add_project(self, project: str, path: str) -> None:
        row = (project, os.path.basename(path) or path, self._clock().timestamp())
        self._store.execute("INSERT OR IGNORE INTO projects VALUES (?, ?, ?)", row)

    def _row_at(self, path: str) -> sqlite3.Row | None:
        return self._store.row("SELECT * FROM places WHERE path = ?", (path,))

    def _mark_saved(self, place: _Place) -> None:
        with self._lock:
            if self._unsaved.get(place.path) == place:
                del self._unsaved[place.path]

    def _forget_places(self) -> None:
        with self._lock:
            self._known.clear()


def _is_same(
    place: sqlite3.Row, checkout: git.Checkout | None, mark: str, origin: str | None
) -> bool:
    """Return True unless something shows that the folder at a known path is another project."""
    if place["mark"] == mark or (origin and place["origin"] == origin):
        return True
    if place["origin"] and origin:
        return False
    if checkout and place["head"]:
        return git.has_commit(checkout, place["head"])
    return not place["head"] and not (checkout and place["mark"])


def _main_folder(workspace: Workspace) -> str:
    if not workspace.git_dir:
        return workspace.root
    return git.Checkout(workspace.root, workspace.git_dir, workspace.common_dir).main_folder


def _real_folder(cwd: str) -> str:
    if not os.path.isabs(cwd) or "\0" in cwd or len(cwd) > 4096:
        raise InvalidError("cwd: give the absolute path of a folder in the project.")
    try:
        real = os.path.realpath(cwd)
        real.encode()
    except UnicodeError:
        raise InvalidError("cwd: the folder's path is not valid UTF-8. Rename it.") from None
    return real
