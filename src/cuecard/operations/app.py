"""Puts the parts together. The manager holds one `App`."""

from pathlib import Path

from cuecard.activity.deliveries import Deliveries
from cuecard.activity.sessions import Sessions
from cuecard.activity.trails import Trails
from cuecard.capture.counts import Counts
from cuecard.cards.checks import Checker
from cuecard.cards.matches import Matcher
from cuecard.cards.store import CardStore
from cuecard.clock import Clock, system_clock
from cuecard.context.blocks import Section
from cuecard.context.cues import kind_of
from cuecard.context.engine import Engine
from cuecard.context.ledger import Ledger
from cuecard.context.offers import Offers
from cuecard.context.relevance import Relevance
from cuecard.context.sections import learnings, molecule, reminder, repository
from cuecard.context.sections.cued import Cued
from cuecard.context.sections.persona import Persona
from cuecard.context.sections.required_reads import Required
from cuecard.context.sections.role_state import RoleState
from cuecard.context.sections.unfinished import Unfinished
from cuecard.context.similar import Similar
from cuecard.edge.home import Home
from cuecard.exchange.desk import ImportDesk
from cuecard.operations.arrivals import Arrivals
from cuecard.operations.binder import Binder
from cuecard.operations.capture import Capture
from cuecard.operations.purging import Purger
from cuecard.operations.reaction_parts import ReactionParts
from cuecard.operations.visits import Observer, Visit
from cuecard.pace import Pace
from cuecard.projects.github import GitHub
from cuecard.projects.identity import Projects
from cuecard.projects.programs import end_programs
from cuecard.recall import Recall
from cuecard.roles.announcements import Announcements
from cuecard.roles.bindings import Bindings
from cuecard.roles.catalog import Catalog
from cuecard.roles.consolidation import Consolidator
from cuecard.roles.consolidation_store import ConsolidationStore
from cuecard.roles.lifecycle import Lifecycle
from cuecard.roles.packet_tokens import PacketTokens
from cuecard.roles.reads import RequiredReads
from cuecard.roles.registry import Roles
from cuecard.runs.handoff import Handoff
from cuecard.runs.lifecycle import Runs
from cuecard.runs.store import RunStore
from cuecard.schema.projects import Workspace
from cuecard.settings import SettingsFile
from cuecard.storage.opening import open_activity, open_store
from cuecard.team.service import Team


class App:
    def __init__(self, home: Home, clock: Clock = system_clock) -> None:
        home.create()
        self.home = home
        self.clock = clock
        self.url = ""
        """The manager's loopback address, once it listens."""
        self.pace = Pace()
        self.settings = SettingsFile(home.settings)
        self.store = open_store(home)
        self.activity = open_activity(home)

        self.projects = Projects(self.store, clock, lambda id: self.settings.get(id).paused)
        self.github = GitHub(self.activity, clock)
        self.cards = CardStore(self.store, clock)
        self.matcher = Matcher(self.cards)
        self.checker = Checker()
        self.recall = Recall(home, self.cards, self.settings, self.pace)

        self.arrivals = Arrivals()
        self.sessions = Sessions(self.activity, clock)
        self.trails = Trails(self.activity, clock)
        self.deliveries = Deliveries(self.activity)
        self.ledger = Ledger(self.activity, clock)
        self.offers = Offers(self.checker, clock)
        self.similar = Similar(self.cards, self.recall, self.offers)
        self.runs = Runs(RunStore(self.store), self.sessions, clock)
        self.handoff = Handoff(self.runs, self.trails, self.sessions, self.settings, clock)

        self.roles = Roles(self.cards, self.settings)
        self.bindings = Bindings(self.store, clock)
        self.catalog = Catalog(self.cards)
        self.consolidations = ConsolidationStore(self.store)
        self.consolidator = Consolidator(self.cards, self.catalog, self.consolidations)
        self.lifecycle = Lifecycle(self.cards, self.catalog, self.consolidator)
        self.required_reads = RequiredReads(self.activity)
        self.packet_tokens = PacketTokens(self.store, clock)
        self.announcements = Announcements(self.activity)
        self.binder = Binder(
            self.roles, self.bindings, self.ledger, self.required_reads, self.announcements
        )

        counts = Counts(self.activity)
        self.capture = Capture(
            self.cards, self.matcher, self.offers, self.ledger, self.deliveries, counts
        )
        self.reactions = ReactionParts(
            home, self.settings, self.activity, self.cards, self.github, self.trails, self.runs,
            self.pace,
        )  # fmt: skip
        self.imports = ImportDesk(self.pace)
        self.purger = Purger(
            self.cards, self.activity, self.deliveries, self.trails, self.reactions.history,
            self.recall, Path(home.backups),
        )  # fmt: skip
        self.team = Team(
            home, self.cards, self.projects, self.settings, self.pace, self.purger.erase_traces
        )

        self.engine = self._engine()
        self.observers: tuple[Observer, ...] = (
            self.binder.observe,
            self.capture.observe,
            self._join_team,
            self.reactions.observer,
        )

    def start(self) -> None:
        """Begin the background work."""
        self.recall.start()
        self.team.start()

    def close(self) -> None:
        end_programs()
        self.team.close()
        self.imports.close()
        self.reactions.close()
        self.recall.close()
        self.activity.close()
        self.store.close()

    def settings_changed(self) -> None:
        self.recall.wake()
        self.team.wake()

    def locate(self, cwd: str, session: str | None) -> Workspace:
        return self.projects.locate(cwd, lambda: self.sessions.worktree_of(session))

    def is_busy(self) -> bool:
        """Whether background work should keep an idle manager alive."""
        if self.reactions.is_busy():
            return True
        embeddings = self.recall.embeddings()
        return (embeddings.ready and embeddings.pending > 0) or self.team.is_busy()

    def _join_team(self, visit: Visit) -> None:
        self.team.notice(visit.workspace, wait=kind_of(visit.event) == "session_start")

    def _engine(self) -> Engine:
        learned = learnings.Learnings(self.cards, self.recall, self.runs, self.offers)
        cued = Cued(self.cards, self.matcher, self.similar, self.offers)
        relevance = Relevance(self.cards, self.catalog, self.similar, self.offers)
        role_state = RoleState(self.cards, self.catalog, self.lifecycle, self.offers)
        sections: dict[str, Section] = {
            "persona": Persona(self.announcements),
            "required_reads": Required(
                self.cards, self.catalog, relevance, self.required_reads, self.offers, cued
            ),
            "role_overview": role_state.overview,
            "consolidation": role_state.consolidation,
            "run": Unfinished(self.runs, self.handoff, self.clock),
            "cued": self.capture.counting(cued),
            "recall": learned.focused,
            "learnings": learned.baseline,
            "auto_recall": learned.for_the_run,
            "molecule": molecule.molecule,
            "commits": repository.commits,
            "github": repository.OpenWork(self.github),
            "reactions": self.reactions.section,
            "reminder": reminder.reminder,
        }
        return Engine(
            sections, self.ledger, self.deliveries, self.activity, self.settings, self.clock
        )
