"""Projects, and where in one a caller is."""

from dataclasses import dataclass, replace

from cuecard.files import is_inside
from cuecard.schema.base import Record, Request


@dataclass(frozen=True, slots=True)
class Workspace:
    project: str
    root: str
    """The top of the worktree, or the folder itself without git. Symlinks are resolved."""
    cwd: str
    """It lies outside `root` once a session has left its project's folder."""
    git_dir: str = ""
    common_dir: str = ""
    above: tuple["Workspace", ...] = ()
    """For a submodule, its superprojects, nearest first."""
    touched: tuple["Workspace", ...] = ()
    """The other checkouts that the session has entered, or that the call at hand touches."""
    ran_in: str = ""
    """The root of the checkout in which the call's command runs or its file lies, if known."""

    @property
    def where_run(self) -> "Workspace":
        """Return the checkout in which the call acts, with the shell's `cwd`."""
        other = next((w for w in (*self.above, *self.touched) if w.root == self.ran_in), None)
        return replace(other, cwd=self.cwd) if other else self

    def holds(self, path: str) -> bool:
        """Return True if a real path is in this worktree, and not in another project below it."""
        nested = (w.root for w in self.touched if w.project != self.project)
        return is_inside(path, self.root) and not any(
            is_inside(path, root) and is_inside(root, self.root) for root in nested
        )

    def root_of(self, project: str | None) -> str:
        """Return the root from which a card of this project names its files."""
        checkouts = (self, *self.above, *self.touched)
        return next((each.root for each in checkouts if each.project == project), self.root)


class Project(Record):
    project: str
    name: str
    paused: bool = False
    root: str = ""
    origin: str | None = None
    found_by: str = ""
    """Why this folder belongs to the project."""
    superproject: str | None = None
    """For a submodule, the project whose cards, guards and pause it also has."""
    likely: str | None = None
    """Another project that this folder probably belongs to."""
    places: list[str]
    cards: int = 0


class ProjectList(Record):
    projects: list[Project]


class Link(Request):
    target: str | None = None
    """A project's id, or a path that is or was in it. With none, a new and empty project."""


class Pause(Request):
    paused: bool
    all: bool = False


@dataclass(frozen=True, slots=True)
class OpenItems:
    """Open issues or pull requests."""

    count: int
    newest: list[str]
    exact: bool = True
