"""What all capabilities share: the core's parts, a resolved call, and the table of operations."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, TypeVar

from pydantic import Field

from cuecard.activity.deliveries import Deliveries
from cuecard.activity.sessions import Sessions
from cuecard.activity.trails import Trails
from cuecard.activity.whereabouts import Whereabouts
from cuecard.cards.checkouts import shelves_of
from cuecard.cards.store import CardStore
from cuecard.clock import Clock
from cuecard.context.engine import Composed, Engine
from cuecard.context.policies import SectionName
from cuecard.context.sections import Section
from cuecard.edge.home import Home
from cuecard.errors import InvalidError, RefusedError
from cuecard.pace import Pace
from cuecard.projects.identity import Projects
from cuecard.recall import Recall
from cuecard.schema.activity import AgentContext
from cuecard.schema.cards import role_shelf
from cuecard.schema.events import Event, Reply
from cuecard.schema.manager import Finding
from cuecard.schema.projects import Workspace
from cuecard.schema.settings import Settings
from cuecard.settings import SettingsFile
from cuecard.storage.opening import open_activity, open_store

PAUSED = "Cuecard is paused here, so it records and gives nothing. `cuecard resume` ends that."
_ALL_PAUSED = (
    "Cuecard is paused in every project, so it records and gives nothing."
    " `cuecard resume --all` ends that."
)

Limit = Annotated[int, Field(ge=1, le=1_000_000)]
Offset = Annotated[int, Field(ge=0, le=10**9)]
Kind = TypeVar("Kind", bound="Capability")
Run = TypeVar("Run", bound=Callable[..., Any])


class Core:
    """The parts that belong to no single capability."""

    def __init__(self, home: Home, clock: Clock) -> None:
        home.create()
        self.home = home
        self.clock = clock
        self.url = ""
        """The manager's loopback address, once it listens."""
        self.pace = Pace()
        self.settings = SettingsFile(home.settings)
        self.store = open_store(home)
        self.activity = open_activity(home)
        self.projects = Projects(self.store, clock, self.settings)
        self.cards = CardStore(self.store, clock)
        self.recall = Recall(home, self.cards, self.settings, self.pace)
        self.sessions = Sessions(self.activity, clock)
        self.whereabouts = Whereabouts(self.projects, self.activity, self.settings, clock)
        self.trails = Trails(self.activity, clock)
        self.deliveries = Deliveries(self.activity)
        self.engine = Engine(self.cards, self.recall, self.deliveries, self.activity, self.settings)
        self.capabilities: tuple[Capability, ...] = ()

    def add(self, *capabilities: "Capability") -> None:
        """Add capabilities and their sections. Observers run in this order."""
        self.capabilities += capabilities
        for capability in capabilities:
            self.engine.sections.update(capability.sections())

    def capability(self, kind: type[Kind]) -> Kind:
        return next(each for each in self.capabilities if isinstance(each, kind))

    def settings_changed(self) -> None:
        self.recall.wake()
        for capability in self.capabilities:
            capability.settings_changed()

    def api_base(self, session: str | None) -> str:
        """Return the address at which a session reads cards, with its token, or else ""."""
        token = self.sessions.token_of(session) if session and self.url else None
        return f"{self.url}/t/{token}" if token else ""


@dataclass(frozen=True, slots=True)
class Caller:
    """Who is asking, as a door was told."""

    origin: Literal["user", "agent"] = "user"
    cwd: str | None = None
    session: str | None = None
    agent: str = ""
    shelves: tuple[str, ...] = ()
    """Set for the holder of a delivered message's token, which sees these and has no session."""
    cancelled: threading.Event | None = None
    """Set once the caller no longer wants the answer."""


@dataclass(frozen=True, slots=True)
class Call:
    """A caller with its project, settings and role, resolved once and before any transaction."""

    core: Core
    caller: Caller
    place: Workspace | None
    """None if the caller named no folder. `workspace` is the same, with the checks."""
    settings: Settings
    is_paused: bool
    role: str | None
    """The role that the caller's session is bound to."""

    @property
    def origin(self) -> Literal["user", "agent"]:
        return self.caller.origin

    @property
    def session(self) -> str | None:
        return self.caller.session

    @property
    def any_workspace(self) -> Workspace:
        """Return the caller's workspace, whether or not it is paused."""
        if self.place is None:
            raise InvalidError("The project is unknown. Add ?cwd=/path/to/project to the URL.")
        return self.place

    @property
    def unpaused_workspace(self) -> Workspace:
        """Return the workspace for work that sends or delivers, which a pause stops for all."""
        self.require_unpaused()
        return self.any_workspace

    @property
    def workspace(self) -> Workspace:
        """Return the caller's workspace. A pause refuses an agent, but not the user's commands."""
        return self.unpaused_workspace if self.origin == "agent" else self.any_workspace

    @property
    def shelves(self) -> list[str]:
        """Return what the caller may see: its projects, the user's own cards and its bound role."""
        if self.caller.shelves:
            return list(self.caller.shelves)
        shelves = list(shelves_of(replace(self.workspace, touched=())))
        return [*shelves, role_shelf(self.role)] if self.role else shelves

    @property
    def pause_notice(self) -> str:
        return _ALL_PAUSED if self.core.settings.get().paused else PAUSED

    def require_unpaused(self) -> None:
        if self.place and self.is_paused:
            raise RefusedError(self.pause_notice)

    def require_user(self, action: str) -> None:
        if self.origin != "user":
            raise RefusedError(
                f"Only the user may {action}. Ask them to do it in their own terminal."
            )


@dataclass(frozen=True, slots=True)
class HookCall:
    """One hook event of a project that is not paused, after duplicates have been dropped."""

    event: Event
    workspace: Workspace
    settings: Settings
    context: AgentContext
    deadline: float


class Capability:
    """The moments at which a capability is called. Each one overrides those that it needs."""

    def sections(self) -> Mapping[SectionName, Section]:
        """Return the sections that it adds to the engine."""
        return {}

    def observe(self, hook: HookCall) -> Reply | None:
        """See a hook event before the engine does. The reply's context leads the engine's text."""
        return None

    def delivered(self, hook: HookCall, composed: Composed) -> None:
        """Note what the engine has delivered in reply to a hook event."""

    def start(self) -> None:
        """Begin background work."""

    def close(self) -> None:
        """End background work."""

    def is_busy(self) -> bool:
        """Return True if its background work should keep an idle manager alive."""
        return False

    def settings_changed(self) -> None:
        """Take up new settings."""

    def tidy(self) -> None:
        """Do its part of the hourly upkeep."""

    def summarise(self, call: "Call") -> list[Finding]:
        """Return lines for `cuecard status`, without waiting for anything."""
        return []

    def diagnose(self, call: Call) -> list[Finding]:
        """Return its lines of the doctor's report."""
        return []

    def forget_cards(self, ids: set[str]) -> None:
        """Erase what it has kept of cards that were purged."""

    def forget_text(self, is_purged: Callable[[str, str], bool]) -> None:
        """Erase the texts that quote a purged card. `is_purged` takes a text and its project."""

    def forget_project(self, project: str) -> None:
        """Erase what it keeps for a project. Runs inside the store's transaction."""

    def move_project(self, source: str, target: str) -> None:
        """Hand what it keeps for one project to another. Runs inside the store's transaction."""

    def forget_role(self, role: str) -> None:
        """Let go of a role that is being removed. Runs inside the store's transaction."""


@dataclass(frozen=True, slots=True)
class Operation:
    """A function that takes a `Call` first, and the HTTP route that serves it."""

    method: str
    path: str
    run: Callable[..., Any]
    needs_project: bool
    encode: Callable[[Any], Any] | None


OPERATIONS: list[Operation] = []


def operation(
    method: str,
    path: str,
    *,
    needs_project: bool = True,
    encode: Callable[[Any], Any] | None = None,
) -> Callable[[Run], Run]:
    """Add a function to the table from which the HTTP routes are built.

    With `needs_project=False`, the user's folder is not looked up, so it becomes no project.
    `encode` turns the result into JSON values, where that is not simply all of its fields.
    """

    def add(run: Run) -> Run:
        OPERATIONS.append(Operation(method, path, run, needs_project, encode))
        return run

    return add
