"""Builds the core and the capabilities, and leads hook events and other calls to them."""

import contextlib
import logging
import math
from dataclasses import replace
from datetime import timedelta
from functools import partial
from pathlib import Path

from pydantic import ValidationError

from cuecard.activity.recent_events import DuplicateEvents, PendingMcpCalls
from cuecard.activity.sessions import with_agent
from cuecard.activity.typed import with_typed
from cuecard.briefing.hooks import BriefingCapability
from cuecard.capture.hooks import CaptureCapability
from cuecard.clock import Clock, system_clock
from cuecard.context import policies
from cuecard.context.cues import Cue, kind_of
from cuecard.context.engine import Composed
from cuecard.context.steps import Steps
from cuecard.core import PAUSED, Call, Caller, Core, HookCall
from cuecard.edge import __version__
from cuecard.edge.home import Home
from cuecard.errors import CuecardError, RefusedError, UnavailableError, invalid
from cuecard.exchange.hooks import ExchangeCapability
from cuecard.history.hooks import HistoryCapability
from cuecard.learnings.hooks import LearningsCapability
from cuecard.noticing.hooks import NoticingCapability, while_paused
from cuecard.projects.github import GitHub
from cuecard.projects.programs import end_programs
from cuecard.reactions.hooks import ReactionsCapability
from cuecard.roles.hooks import RolesCapability
from cuecard.runs.hooks import RunsCapability
from cuecard.schema.cards import USER_SHELF, project_shelf, role_shelf
from cuecard.schema.events import Event, Reply
from cuecard.schema.projects import Workspace
from cuecard.sharing.hooks import SharingCapability
from cuecard.shell.judge import with_judgement
from cuecard.shell.wrappers import own_wrappers
from cuecard.slash.hooks import SlashCapability
from cuecard.storage.backups import back_up_daily
from cuecard.storage.faults import explain, is_corruption
from cuecard.storage.opening import mark_suspect
from cuecard.team.hooks import TeamCapability
from cuecard.upkeep.hooks import ProjectsCapability

log = logging.getLogger(__name__)
_HOLD_TEXT = ("prompt", "before_tool", "after_tool", "stop")


class App:
    """Everything behind the doors. The manager holds one."""

    def __init__(self, home: Home, clock: Clock = system_clock) -> None:
        self.core = core = Core(home, clock)
        self.github = github = GitHub(core.activity, clock)
        self.runs = RunsCapability(core)
        self.roles = RolesCapability(core)
        self.team = TeamCapability(core)
        capture = CaptureCapability(core)
        self.sharing = SharingCapability(core, self.team.service)
        self.exchange = ExchangeCapability(core, self.team.service.syncs)
        core.add(
            self.sharing,
            self.roles,
            self.runs,
            LearningsCapability(core),
            NoticingCapability(core),
            capture,
            HistoryCapability(core, capture),
            self.team,
            ReactionsCapability(core, github, self.runs.runs),
            self.exchange,
            ProjectsCapability(core),
            BriefingCapability(github),
            SlashCapability(core),
        )
        self.mcp_calls = PendingMcpCalls()
        self.is_damaged = False
        """Set once a database proves damaged. Only a new manager can set the file aside."""
        self._duplicates = DuplicateEvents()

    def start(self) -> None:
        """Begin the background work."""
        self.core.recall.start()
        for capability in self.core.capabilities:
            capability.start()

    def close(self) -> None:
        end_programs()
        for capability in self.core.capabilities:
            capability.close()
        self.core.recall.close()
        self.core.activity.close()
        self.core.store.close()

    def is_busy(self) -> bool:
        """Return True if background work should keep an idle manager alive."""
        if any(capability.is_busy() for capability in self.core.capabilities):
            return True
        embeddings = self.core.recall.embeddings()
        return embeddings.ready and embeddings.pending > 0

    def tidy(self) -> None:
        """Delete what has expired, and make the day's backup."""
        core, now = self.core, self.core.clock()
        for project in core.deliveries.projects():
            settings = core.settings.get(project)
            kept = timedelta(days=settings.activity.days)
            core.deliveries.expire(project, now - settings.activity.records_kept)
            trail = timedelta(hours=settings.trail.hours if settings.trail.enabled else 0)
            core.trails.expire(project, now - min(kept, trail))
        core.sessions.expire()
        core.whereabouts.expire()
        for capability in core.capabilities:
            capability.tidy()
        core.activity.scrub()
        if core.cards.shelves():
            back_up_daily(core.store, Path(core.home.backups), now.date())

    def refusal(self, error: Exception) -> CuecardError:
        """Return what to tell the caller about an error, and note a damaged database."""
        self.is_damaged |= is_corruption(error)
        return as_refusal(self.core.home, error)

    def locate(self, cwd: str, session: str | None) -> Workspace:
        return self.core.whereabouts.locate(cwd, session)

    def call(self, caller: Caller) -> Call:
        """Resolve a caller in its folder, or else where its session last was."""
        cwd = caller.cwd
        if not cwd and caller.session and (session := self.core.sessions.get(caller.session)):
            cwd = session.cwd
        return self.call_in(self.locate(cwd, caller.session) if cwd else None, caller)

    def call_in(self, place: Workspace | None, caller: Caller) -> Call:
        """Resolve a caller whose workspace is known already, or is not needed."""
        settings, project = self.core.settings, place.project if place else None
        if place:
            self.team.service.join_if_shared(place)
        is_paused = self.core.whereabouts.is_paused(place) if place else settings.get().paused
        self.sharing.visit(None if is_paused else place)
        if place and not is_paused:
            self.exchange.visit(place)
        role = self.roles.bindings.role_of(caller.session) if caller.session else None
        return Call(self.core, caller, place, settings.get(project), is_paused, role)

    def caller_with_token(self, token: str) -> Caller | None:
        """Return the holder of the token in an `API base` line."""
        if session := self.core.sessions.with_token(token):
            return Caller("agent", session=session.id)
        roles, projects = self.roles.registry.ids(), self.core.projects.ids()
        holder = self.roles.packet_tokens.holder(token, roles, projects)
        if holder is None:
            return None
        role, project = holder
        if self.core.settings.is_paused(project):
            raise RefusedError(PAUSED)
        return Caller("agent", shelves=(project_shelf(project), USER_SHELF, role_shelf(role)))

    def answer(self, event: Event, deadline: float = math.inf, hook_parent: int = 0) -> Reply:
        """Record a hook event, show it to the observers, and return the reply for the host.

        `deadline` is on `time.monotonic`. `hook_parent` is a process id between hook and host.
        """
        with self.core.store.deadline(deadline):
            return self._answer(event, deadline, hook_parent)

    def _answer(self, event: Event, deadline: float, hook_parent: int) -> Reply:
        core = self.core
        if core.settings.get().paused:
            return while_paused(event)
        everywhere = core.whereabouts.of_event(event)
        if core.whereabouts.is_paused(everywhere):
            return while_paused(event)
        workspace = core.whereabouts.without_paused(everywhere)
        settings = core.settings.get(workspace.project)
        recent = self._duplicates.of(event.session)
        event = with_typed(event, follows_stop=recent.has_stopped)
        core.engine.similar.anticipate(event)
        with recent.lock, own_wrappers(settings.commands.wrappers):
            if recent.is_duplicate(event):
                return Reply()
            event = core.sessions.with_parent(with_judgement(event), workspace, hook_parent)
            steps = Steps()
            with core.activity.write():
                agent = core.sessions.record_event(event, workspace, hook_parent)
                context = core.engine.ledger.enter(event, agent)
            event = with_agent(event, agent)
            self.mcp_calls.announce(event, agent, workspace)
            if workspace != everywhere and event.moment in _HOLD_TEXT:
                return self._only_guard(HookCall(event, workspace, settings, context, deadline))
            if settings.trail.enabled and settings.activity.days:
                steps.run("trail", partial(core.trails.follow, event, workspace))
            return self._reply(HookCall(event, workspace, settings, context, deadline), steps)

    def _only_guard(self, hook: HookCall) -> Reply:
        """Answer an event that touches a paused project, of which nothing may be recorded."""
        event = hook.event
        if not (event.moment == "before_tool" and event.can_deny and (kind := kind_of(event))):
            return Reply()
        cue = Cue.of_event(kind, event, hook.workspace, hook.context, hook.deadline)
        policy = policies.preview_of(policies.GUARD)
        return Reply(denial=self.core.engine.compose(cue, policy, event.traits.limit_bytes).text)

    def _reply(self, hook: HookCall, steps: Steps) -> Reply:
        event = hook.event
        answers = [steps.run("observer", partial(c.observe, hook)) for c in self.core.capabilities]
        replies = [reply for reply in answers if reply]
        notice = " ".join(reply.notice for reply in replies if reply.notice)
        kind = kind_of(event)
        if kind is None or (kind == "session_start" and not event.carries_context):
            return Reply(notice=notice)
        cue = Cue.of_event(kind, event, hook.workspace, hook.context, hook.deadline)
        may_stop = event.moment == "before_tool" and event.can_deny
        if may_stop and (denial := self._compose(hook, cue, policies.GUARD, steps).text):
            return Reply(notice=notice, denial=denial)
        bound = self.roles.bindings.role_of(event.session)
        cue = replace(
            cue,
            role=steps.run("role", partial(self.roles.registry.get, bound)) if bound else None,
            lead=tuple(reply.context for reply in replies if reply.context),
            api_base=self._api_base(event),
        )
        owed = hook.context.owed if event.carries_context else ""
        policy = policies.for_hook(owed, is_prompt=kind == "prompt")
        composed = self._compose(hook, cue, policy, steps)
        return Reply(context=composed.text, notice=f"{notice} {composed.notice}".strip())

    def _api_base(self, event: Event) -> str:
        """Return a session's API base. Without our tools, its agent also writes through it."""
        address, separator, token = self.core.api_base(event.session).partition("/t/")
        if token and not event.traits.has_our_tools:
            token = self.roles.packet_tokens.for_writing(token)
        return address + separator + token

    def _compose(self, hook: HookCall, cue: Cue, policy: policies.Policy, steps: Steps) -> Composed:
        composed = self.core.engine.compose(cue, policy, hook.event.traits.limit_bytes)
        for capability in self.core.capabilities if composed.text else ():
            steps.run("delivered", partial(capability.delivered, hook, composed))
        return composed


def as_refusal(home: Home, error: Exception) -> CuecardError:
    """Return what to tell the caller about any error. A bug goes to the log."""
    if isinstance(error, CuecardError):
        return error
    if isinstance(error, ValidationError):
        return invalid(error.errors())
    if is_corruption(error):
        with contextlib.suppress(OSError):
            mark_suspect(home.store)
            mark_suspect(home.activity)
    if known := explain(error):
        log.error("%s (%s)", known, error)
        return known
    log.error("Unexpected error in Cuecard %s", __version__, exc_info=error)
    return UnavailableError(f"Cuecard failed with {type(error).__name__}. See {home.log}.")
