"""Projects, and where in one a caller is."""

from dataclasses import dataclass

from cuecard.schema.base import Record, Request


@dataclass(frozen=True, slots=True)
class Workspace:
    project: str
    root: str
    """The top of the worktree, or the folder itself without git. Symlinks are resolved."""
    cwd: str
    git_dir: str = ""
    common_dir: str = ""


class Project(Record):
    project: str
    name: str
    paused: bool = False
    root: str = ""
    origin: str | None = None
    found_by: str = ""
    """Why this folder belongs to the project."""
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
