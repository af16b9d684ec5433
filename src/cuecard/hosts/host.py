"""The row that describes a host: all that Cuecard needs to know about it."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import Field

from cuecard.edge.home import Home
from cuecard.hosts.commands import ON_WINDOWS, Choices, HookShell, hook_command
from cuecard.hosts.fields import Fields
from cuecard.hosts.settings.command_files import CommandFile
from cuecard.hosts.settings.targets import Target
from cuecard.hosts.slash_commands import CommandForm
from cuecard.schema.base import Record
from cuecard.schema.events import Event, Moment, Reply


class Place(Record):
    """One host in one scope, with all that decides where its files are. `init` stores it."""

    host: str
    project: Path | None = None
    user: Path
    folders: dict[str, Path] = Field(default_factory=dict)
    """The values of the variables that moved the host's folder."""

    def folder(self, variable: str, default: str) -> Path:
        """Return the folder that `variable` names, or else `default` in the user's home."""
        return self.folders.get(variable, self.user / default)


class HookFormat(NamedTuple):
    """How a host's hook events are read and answered."""

    events: Mapping[str, Moment]
    """The events that `init` subscribes to, by the host's name for them."""
    parse: Callable[[Fields, str], Event | None]
    """Turns a payload and its event's name into an event, or None for one that is ignored."""
    render: Callable[[Event, Reply], Mapping[str, Any]]
    """Builds the hook's output from a reply that holds only what this event can carry."""
    event_in_command: bool = False
    """Whether each event has a command of its own, because the payload does not name it."""
    through_plugin: bool = False
    """Whether the host loads code of ours, which only an event from it shows to work."""
    windows_shell: Callable[[Place], HookShell] = lambda _: "powershell"
    """Names the shell that runs its hooks on Windows."""


class Shell(NamedTuple):
    """The variables by which a command can tell that this host's agent runs it."""

    signs: tuple[str, ...]
    """Any of these is set in the agent's shell, and none in the user's."""
    session: tuple[str, ...] = ()
    """The first of these that is set holds the session's id."""
    rank: int = 0
    """Where one host was started from another and both show their signs, the lower rank wins."""


class Folder(NamedTuple):
    """A host's folder for the user: `~/default/child`, or `$variable/child` if that is set."""

    default: str
    variable: str = ""
    child: str = ""


class Trust(NamedTuple):
    """What a host's own records say about running our hooks."""

    blocked: str = ""
    """What keeps the hooks from running until the user changes it, and how to do that."""
    folder_trusted: bool = True
    stale: str = ""
    """Like `blocked`, but worked out from a hash: a later event from the host disproves it."""


class Host(NamedTuple):
    """One host. `init`, `uninstall`, `doctor` and the hook route know it only by this row."""

    name: str
    title: str
    hooks: HookFormat | None
    shell: Shell | None
    """None only if its agent has no shell: without signs, an agent gets the user's rights."""
    steps: tuple[str, ...]
    """What the user has to do after `init`. `{server}` stands for our MCP server's JSON."""
    project_steps: tuple[str, ...] = ()
    """Further steps after `init --scope project`."""
    programs: tuple[str, ...] = ()
    """Executables whose presence shows that the host is installed."""
    folder: Folder | None = None
    """Its presence also shows that the host is installed."""
    project_folder: str = ""
    """The folder that holds its settings inside a project."""
    settings: Callable[[Place, Home, Choices], Sequence[Target]] | None = None
    """Lists its settings files with our entries in each, the one with the hooks first."""
    trust: Callable[[Place, Path], Trust] | None = None
    """Reads its records for a project. None if it keeps none that we can read."""
    commands: CommandForm | None = None
    """How it keeps commands in files. Without that, it is offered them as MCP prompts."""
    mcp_client: str = ""
    """A part of the name that it gives an MCP server, in lower case."""

    def place(self, project: Path | None, environ: Mapping[str, str]) -> Place:
        """Return this host's place for one project, or with None for all of the user's."""
        folders = {}
        if self.folder and (moved := environ.get(self.folder.variable)):
            folders[self.folder.variable] = Path(os.path.abspath(os.path.expanduser(moved)))
        user = Path((not ON_WINDOWS and environ.get("HOME")) or Path.home())
        return Place(host=self.name, project=project, user=user, folders=folders)

    def user_folder(self, place: Place) -> Path:
        """Return the folder with the user's settings for this host."""
        if self.folder is None:
            return place.user
        return place.folder(self.folder.variable, self.folder.default) / self.folder.child

    def settings_folder(self, place: Place) -> Path:
        """Return the folder with the settings of the place's scope."""
        return place.project / self.project_folder if place.project else self.user_folder(place)

    def targets(self, place: Place, home: Home, choices: Choices | None = None) -> Sequence[Target]:
        """Return the settings files that `init` edits."""
        return self.settings(place, home, choices or Choices()) if self.settings else ()

    def hook_shell(self, place: Place) -> HookShell:
        return self.hooks.windows_shell(place) if self.hooks and ON_WINDOWS else "sh"

    def hook_command(self, place: Place, home: Home, event: str = "") -> str:
        return hook_command(home, self.name, event, self.hook_shell(place))

    def command_files(self, place: Place) -> list[Target]:
        """Return the files of our commands. The host works without them."""
        files = self.commands.all_files() if self.commands else {}
        return [CommandFile(self.settings_folder(place) / at, text) for at, text in files.items()]


def is_inside_any(project: Path, folders: Iterable[object]) -> bool:
    """Return True if `project` lies in one of the folders that a host's records list."""
    return any(project.is_relative_to(folder) for folder in folders if isinstance(folder, str))
