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
from cuecard.files import file_stamp
from cuecard.projects import git
from cuecard.projects.marks import folder_mark
from cuecard.projects.relatives import Folder, Relative, relative_of
from cuecard.schema.cards import project_shelf
from cuecard.schema.projects import Project, Workspace
from cuecard.settings import SettingsFile
from cuecard.storage.database import Database

_REMEMBERED_PLACES = 1000
_FIRST_SEEN = "first seen at this path"


@dataclass(frozen=True, slots=True)
class _Place:
    """A folder that is new to the store, and the project that it belongs to."""

    folder: Folder
    project: str
    found_by: str
    replaces: int | None = None
    """The row that this folder had before it was moved or copied."""
    likely: str | None = None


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

    def locate(self, cwd: str) -> Workspace:
        """Return the project and the worktree that hold `cwd`, registering them if they are new."""
        cwd = self.real_folder(cwd)
        found = self._away(cwd) or self.checkout_of(cwd) or self.paused_folder_of(cwd)
        return found or Workspace(self._project_at(cwd, None), cwd, cwd)

    def checkout_of(self, folder: str, *, register: bool = True) -> Workspace | None:
        """Return the workspace of the checkout that holds a folder, if one does.

        Without `register`, a checkout that belongs to no known project gives None too.
        """
        folder = self.real_folder(folder)
        if checkout := git.find_checkout(folder, self._user_home):
            return self._workspace(checkout, folder, register)
        root = git.find_other_root(folder, self._user_home)
        # Earlier versions made a project of each such subfolder, and its cards are still there.
        if root and root != folder and (row := self._row_at(folder)):
            root = root if self._is_unused(row["project"]) else folder
        project = self._project_at(root, None, register) if root else ""
        return Workspace(project, root, folder) if root and project else None

    def paused_folder_of(self, folder: str) -> Workspace | None:
        """Return the paused project that holds a plain folder, if one does."""
        for current in git.upwards(folder, self._user_home):
            with self._lock:
                unsaved = self._unsaved.get(current)
            row = self._row_at(current)
            project = unsaved.project if unsaved else row and row["project"]
            if project and self._settings.get(project).paused:
                return Workspace(self._project_at(current, None), current, folder)
        return None

    def suggestion(self, workspace: Workspace) -> str:
        """Return, once, a line on the project with cards that this folder probably belongs to."""
        row = self._row_at(_main_folder(workspace))
        if not row or row["was_suggested"] or not (likely := self._likely(row)):
            return ""
        sql = "UPDATE places SET was_suggested = 1 WHERE id = ?"
        self._store.write_or_defer(
            partial(self._store.execute, sql, (row["id"],)), key=(sql, likely)
        )
        other = self.describe(likely)
        return (
            f"Cuecard: this folder may belong to the project at {other.root or other.name}."
            f" To share its cards, run `cuecard project link {likely}`."
        )

    @staticmethod
    def real_folder(cwd: str) -> str:
        """Return a folder without symbolic links, or refuse what cannot be one."""
        if not os.path.isabs(cwd) or "\0" in cwd or len(cwd) > 4096:
            raise InvalidError("cwd: give the absolute path of a folder in the project.")
        try:
            real = os.path.realpath(cwd)
            real.encode()
        except UnicodeError:
            raise InvalidError("cwd: the folder's path is not valid UTF-8. Rename it.") from None
        return real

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
            superproject=workspace.above[0].project if workspace and workspace.above else None,
            likely=self._likely(here) if here else None,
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
                "INSERT OR IGNORE INTO places (path, project, mark, origin, found_by, remotes)"
                " VALUES (?1, ?2, '', ?3, 'imported', coalesce(?3, ''))",
                [(path, project, origin) for path in ([None] if origin else paths)],
            )

    def remove(self, project: str) -> None:
        with self._store.write():
            self._store.execute("DELETE FROM projects WHERE id = ?", (project,))
            self._store.after_commit(self._forget_places)

    def _workspace(self, checkout: git.Checkout, cwd: str, register: bool) -> Workspace | None:
        outer = git.superproject_of(checkout, self._user_home)
        parent = self._workspace(outer, cwd, register) if outer else None
        project = self._project_at(checkout.main_folder, checkout, register)
        if not project:
            return parent
        above = (parent, *parent.above) if parent else ()
        return Workspace(project, checkout.root, cwd, checkout.git_dir, checkout.common_dir, above)

    def _away(self, cwd: str) -> Workspace | None:
        """Return the known project whose folder held `cwd`, and is missing or empty for now."""
        for current in git.upwards(cwd, self._user_home):
            if not _is_vacant(current):
                break
            if row := self._row_at(current):
                return Workspace(row["project"], current, cwd)
        return None

    def _project_at(self, path: str, checkout: git.Checkout | None, register: bool = True) -> str:
        """Return the project of a main folder. Without `register`, a new one gives ""."""
        mark = folder_mark(path)
        state: object = mark
        if checkout:
            # A new remote changes the first file, and the first commit makes the second.
            config, log = (os.path.join(checkout.common_dir, name) for name in ("config", "logs"))
            state = (mark, file_stamp(config), os.path.exists(log))
        with self._lock:
            known = self._known.get(path)
        if known and known[0] == state and (known[1] or not register):
            return known[1]
        remotes = git.remotes_of(checkout) if checkout else ()
        here = self._row_at(path)
        is_same = here is not None and _is_same(here, checkout, mark, remotes)
        head = here["head"] if here and is_same else None
        head = head or (git.head_of(checkout) if checkout else None)
        folder = Folder(path, mark, checkout, remotes, head)
        if here and is_same and not self._has_found_its_project(here, folder):
            return self._refreshed(here, folder, state)
        place = self._new_place(folder, here if is_same else None, register)
        if place is None:
            with self._lock:
                self._known[path] = (state, "")
            return ""
        self._store.write_or_defer(partial(self._save, place), key=place)
        return place.project

    def _refreshed(self, here: sqlite3.Row, folder: Folder, state: object) -> str:
        """Bring a known place's row up to date, and return its project."""
        remotes = "\n".join(dict.fromkeys([*here["remotes"].splitlines(), *folder.remotes]))
        now = (folder.mark, folder.origin, folder.head, remotes)
        if (here["mark"], here["origin"], here["head"], here["remotes"]) != now:
            sql = "UPDATE places SET mark = ?, origin = ?, head = ?, remotes = ? WHERE id = ?"
            row = (*now, here["id"])
            self._store.write_or_defer(partial(self._store.execute, sql, row), key=(sql, row))
        # Only what is committed is remembered. Read again, since `link` may have come between.
        elif not self._store.connection.in_transaction:
            with self._lock:
                if self._row_at(folder.path) == here:
                    self._known[folder.path] = (state, here["project"])
        return str(here["project"])

    def _has_found_its_project(self, here: sqlite3.Row, folder: Folder) -> bool:
        """Return True if a folder whose own project is still unused proves to be a known one.

        That is a folder which was seen before its clone, its remote or its commits arrived.
        """
        is_news = (
            (folder.origin and not here["origin"])
            or (folder.head and not here["head"])
            or (folder.mark and not here["mark"])
        )
        if not is_news or here["found_by"] != _FIRST_SEEN or not self._is_unused(here["project"]):
            return False
        relative = self._relative(folder, but=here)
        return relative is not None and relative.is_sure

    def _relative(self, folder: Folder, but: sqlite3.Row | None) -> Relative | None:
        sql = "SELECT * FROM places WHERE id IS NOT ? ORDER BY id"
        places = self._store.rows(sql, (but["id"] if but else None,))
        return relative_of(folder, places, self._user_home)

    def _new_place(self, folder: Folder, old: sqlite3.Row | None, register: bool) -> _Place | None:
        """Decide which project a new folder belongs to, without writing to the store."""
        path, origin = folder.path, folder.origin
        # It may ask git, so the lock is not held.
        relative = self._relative(folder, but=old)
        with self._lock:
            # Another thread may have decided, or even saved it, in the meantime.
            unsaved, saved = self._unsaved.get(path), self._row_at(path)
            if unsaved and (unsaved.folder.mark, unsaved.folder.origin) == (folder.mark, origin):
                return unsaved
            if saved and _describes(saved, folder):
                return _Place(folder, saved["project"], saved["found_by"])
            if relative and relative.is_sure:
                row = relative.place
                has_left = row["path"] in (None, path) or folder_mark(row["path"]) != folder.mark
                was_here = path in (row["path"], row["former_path"])
                replaces = (
                    row["id"] if has_left and (was_here or row["mark"] == folder.mark) else None
                )
                place = _Place(folder, row["project"], relative.found_by, replaces)
            elif project := self._project_with(origin):
                place = _Place(folder, project, "the same origin URL")
            elif register:
                likely = relative.place["project"] if relative else None
                place = _Place(folder, self._new_id(folder.mark or path), _FIRST_SEEN, None, likely)
            else:
                return None
            self._unsaved[path] = place
            return place

    def _project_with(self, origin: str | None) -> str | None:
        sql = "SELECT project FROM places WHERE origin = ? ORDER BY id"
        unsaved = (
            p.project for p in self._unsaved.values() if origin and p.folder.origin == origin
        )
        return self._store.value(sql, (origin,)) or next(unsaved, None)

    def _has_cards(self, project: str) -> bool:
        sql = "SELECT total(cards) FROM card_counts WHERE shelf = ?"
        return bool(self._store.value(sql, (project_shelf(project),)))

    def _is_unused(self, project: str) -> bool:
        """Return True if a folder loses nothing by leaving this project."""
        has_runs = self._store.value("SELECT 1 FROM runs WHERE project = ?", (project,))
        has_settings = self._settings.get(project) != self._settings.get()
        return not (self._has_cards(project) or has_runs or has_settings)

    def _likely(self, place: sqlite3.Row) -> str | None:
        is_open = place["found_by"] == _FIRST_SEEN and place["likely"] not in (
            None,
            place["project"],
        )
        return place["likely"] if is_open and self._has_cards(place["likely"]) else None

    def _new_id(self, seed: str) -> str:
        """Return a free id. It follows from the folder, so that a pause outlives a lost store."""
        project = "p" + hashlib.sha256(os.fsencode(seed)).hexdigest()[:16]
        is_taken = self._store.value("SELECT 1 FROM projects WHERE id = ?", (project,))
        return "p" + secrets.token_hex(8) if is_taken else project

    def _save(self, place: _Place) -> None:
        """Store a new place and its project, unless another thread already has."""
        self._store.after_commit(partial(self._mark_saved, place))
        folder, execute = place.folder, self._store.execute
        saved = self._row_at(folder.path)
        if saved and _describes(saved, folder):
            return
        self._add_project(place.project, folder.path)
        former = self._store.value("SELECT remotes FROM places WHERE id = ?", (place.replaces,))
        remotes = "\n".join(dict.fromkeys([*(former or "").splitlines(), *folder.remotes]))
        # A row from before the folder's contents arrived must not claim it again.
        execute("DELETE FROM places WHERE path = ? AND mark = ?", (folder.path, folder.mark))
        execute("UPDATE places SET former_path = path, path = NULL WHERE path = ?", (folder.path,))
        execute("DELETE FROM places WHERE id = ?", (place.replaces,))
        execute(
            "INSERT INTO places (path, project, mark, origin, head, found_by, remotes, likely)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (
                *(folder.path, place.project, folder.mark, folder.origin, folder.head),
                *(place.found_by, remotes, place.likely),
            ),
        )

    def _add_project(self, project: str, path: str) -> None:
        row = (project, _name_of(path), self._clock().timestamp())
        self._store.execute("INSERT OR IGNORE INTO projects VALUES (?, ?, ?)", row)

    def _row_at(self, path: str) -> sqlite3.Row | None:
        return self._store.row("SELECT * FROM places WHERE path = ?", (path,))

    def _mark_saved(self, place: _Place) -> None:
        with self._lock:
            if self._unsaved.get(place.folder.path) == place:
                del self._unsaved[place.folder.path]
            # A checkout that belonged to no known project may belong to this one.
            for path in [path for path, known in self._known.items() if not known[1]]:
                del self._known[path]

    def _forget_places(self) -> None:
        with self._lock:
            self._known.clear()


def _is_same(
    place: sqlite3.Row, checkout: git.Checkout | None, mark: str, remotes: tuple[str, ...]
) -> bool:
    """Return True unless the folder at a known path may be another project."""
    if place["mark"] == mark or (remotes and place["origin"] == remotes[0]):
        return True
    if place["origin"] and remotes:
        return False
    if checkout and place["head"]:
        return bool(git.commits_among(checkout, [place["head"]]))
    return not place["head"] and not (checkout and place["mark"])


def _describes(place: sqlite3.Row, folder: Folder) -> bool:
    return (place["mark"], place["origin"], place["head"]) == (
        folder.mark,
        folder.origin,
        folder.head,
    )


def _is_vacant(folder: str) -> bool:
    """Return True if a folder is missing or empty, as before a clone or a mount."""
    try:
        with os.scandir(folder) as entries:
            return next(entries, None) is None
    except OSError:
        return not os.path.isdir(folder)


def _name_of(path: str) -> str:
    """Return a project's name: `shop` for `shop`, `shop.git` and `shop/.bare`."""
    parent, name = os.path.split(path)
    if name.startswith(".") and os.path.isfile(os.path.join(path, "HEAD")):
        name = os.path.basename(parent)
    return name.removesuffix(".git") or path


def _main_folder(workspace: Workspace) -> str:
    if not workspace.git_dir:
        return workspace.root
    return git.Checkout(workspace.root, workspace.git_dir, workspace.common_dir).main_folder
