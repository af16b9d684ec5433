"""Gives each project an id, and finds it again from any of its folders."""

import hashlib
import os
import secrets
import sqlite3
import threading
from collections.abc import Callable

from cuecard.clock import Clock
from cuecard.errors import InvalidError, NotFoundError
from cuecard.projects import git
from cuecard.projects.marks import folder_mark
from cuecard.schema.projects import Project, Workspace
from cuecard.storage.database import Database

_REMEMBERED_PLACES = 1000


class Projects:
    def __init__(self, store: Database, clock: Clock, is_paused: Callable[[str], bool]) -> None:
        self._store = store
        self._clock = clock
        self._is_paused = is_paused
        self._user_home = os.path.realpath(os.path.expanduser("~"))
        self._lock = threading.Lock()
        self._known: dict[str, tuple[object, str]] = {}

    def locate(self, cwd: str, began_in: Callable[[], str | None] = lambda: None) -> Workspace:
        """`began_in` gives the session's folder, which holds its subfolders even without git."""
        cwd = _real_folder(cwd)
        checkout = git.find_checkout(cwd, self._user_home)
        if checkout:
            project = self._project_at(checkout.main_folder, checkout)
            return Workspace(project, checkout.root, cwd, checkout.git_dir, checkout.common_dir)
        root = self._enclosing_folder(cwd, began_in())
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
        """The project that an id or a path names. The path need not exist any more."""
        if target in self.ids():
            return target
        if os.path.isdir(target):
            return self.locate(target).project
        sql = "SELECT project FROM places WHERE path = ?"
        if project := self._store.value(sql, (os.path.realpath(target),)):
            return str(project)
        raise NotFoundError(f"No project has the id or path {target}. See `cuecard project list`.")

    def create_for(self, workspace: Workspace) -> str:
        return self._create(_main_folder(workspace), secrets.token_hex(8))

    def link(self, workspace: Workspace, project: str) -> bool:
        """Move this checkout to `project`. True if its former project now has no place left."""
        with self._store.write() as connection:
            connection.execute(
                "UPDATE places SET project = ?, found_by = 'linked by hand' WHERE path = ?",
                (project, _main_folder(workspace)),
            )
            self._store.after_commit(self._known.clear)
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
            self._store.after_commit(self._known.clear)

    def _enclosing_folder(self, folder: str, began_in: str | None) -> str:
        """A plain folder is its own project, unless its session or a pause is above it."""
        current = folder
        while not git.is_within(self._user_home, current):
            project = self._store.value("SELECT project FROM places WHERE path = ?", (current,))
            if project and (current == began_in or self._is_paused(project)):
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
            state = (mark, git.file_stamp(config), os.path.exists(log))
        known = self._known.get(path)
        if known and known[0] == state:
            return known[1]
        origin = git.origin_of(checkout) if checkout else None
        with self._lock:
            project = self._register(path, checkout, mark, origin)
            if len(self._known) > _REMEMBERED_PLACES:
                self._known.clear()
            self._known[path] = (state, project)
        return project

    def _register(
        self, path: str, checkout: git.Checkout | None, mark: str, origin: str | None
    ) -> str:
        here = self._store.row("SELECT * FROM places WHERE path = ?", (path,))
        is_same = here is not None and _is_same(here, checkout, mark, origin)
        head = here["head"] if here and is_same else None
        head = head or (git.head_of(checkout) if checkout else None)
        if here and is_same:
            if (here["mark"], here["origin"], here["head"]) != (mark, origin, head):
                sql = "UPDATE places SET mark = ?, origin = ?, head = ? WHERE id = ?"
                self._store.execute(sql, (mark, origin, head, here["id"]))
            return str(here["project"])
        with self._store.write() as connection:
            connection.execute("UPDATE places SET path = NULL WHERE path = ?", (path,))
            found = self._relative(mark, origin)
            project, found_by = found or (
                self._create(path, mark or path),
                "first seen at this path",
            )
            connection.execute(
                "INSERT INTO places VALUES (NULL, ?, ?, ?, ?, ?, ?)",
                (path, project, mark, origin, head, found_by),
            )
        return project

    def _relative(self, mark: str, origin: str | None) -> tuple[str, str] | None:
        if mark and (moved := self._store.row("SELECT * FROM places WHERE mark = ?", (mark,))):
            if not moved["path"] or folder_mark(moved["path"]) != mark:
                self._store.execute("DELETE FROM places WHERE id = ?", (moved["id"],))
            return moved["project"], "the same folder, moved or renamed"
        sql = "SELECT project FROM places WHERE origin = ? ORDER BY id"
        project = self._store.value(sql, (origin,))
        return (project, "the same origin URL") if project else None

    def _create(self, path: str, seed: str) -> str:
        """The id follows from the folder, so settings such as a pause outlive a lost store."""
        project = "p" + hashlib.sha256(os.fsencode(seed)).hexdigest()[:16]
        if self._store.value("SELECT 1 FROM projects WHERE id = ?", (project,)):
            project = "p" + secrets.token_hex(8)
        row = (project, os.path.basename(path) or path, self._clock().timestamp())
        self._store.execute("INSERT INTO projects VALUES (?, ?, ?)", row)
        return project


def _is_same(
    place: sqlite3.Row, checkout: git.Checkout | None, mark: str, origin: str | None
) -> bool:
    """A new folder at a known path is the same project only if nothing says otherwise."""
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
