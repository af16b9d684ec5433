"""Audience reactions for `App`. Most projects never use them, so only their records load early."""

import threading
from dataclasses import dataclass
from typing import TYPE_CHECKING

from cuecard.activity.trails import Trails
from cuecard.cards.store import CardStore
from cuecard.context.blocks import Block, Gathering, Section
from cuecard.edge.home import Home
from cuecard.operations.visits import Observer, Visit
from cuecard.pace import Pace
from cuecard.projects.github import GitHub
from cuecard.reactions.audiences import AudienceStore
from cuecard.reactions.history import History
from cuecard.runs.lifecycle import Runs
from cuecard.schema.events import Reply
from cuecard.settings import SettingsFile
from cuecard.storage.database import Database

if TYPE_CHECKING:
    from cuecard.reactions.background import Background
    from cuecard.reactions.service import Reactions


@dataclass(frozen=True, slots=True)
class _Loaded:
    service: "Reactions"
    background: "Background"
    observer: Observer
    section: Section


class ReactionParts:
    def __init__(
        self,
        home: Home,
        settings: SettingsFile,
        activity: Database,
        cards: CardStore,
        github: GitHub,
        trails: Trails,
        runs: Runs,
        pace: Pace,
    ) -> None:
        self._home, self._settings, self._activity, self._cards = home, settings, activity, cards
        self._github, self._trails, self._runs, self._pace = github, trails, runs, pace
        self._lock = threading.Lock()
        self._loaded: _Loaded | None = None
        self.audiences = AudienceStore(cards.database)
        self.history = History(activity, cards.clock)
        self.history.fail_unfinished()

    @property
    def service(self) -> "Reactions":
        return self._load().service

    def observer(self, visit: Visit) -> Reply | None:
        return self._load().observer(visit) if visit.settings.reactions.triggers else None

    def section(self, gathering: Gathering) -> Block | None:
        return self._load().section(gathering) if gathering.settings.reactions.triggers else None

    def is_busy(self) -> bool:
        return self._loaded is not None and self._loaded.background.is_busy()

    def expire(self) -> None:
        for project in self.history.projects():
            kept = self._settings.get(project).activity.records_kept
            self.history.expire(project, self._cards.clock() - kept)

    def forget_project(self, project: str) -> None:
        for name in self.audiences.names(project):
            self.audiences.remove(project, name)
        self.history.forget_project(project)

    def close(self) -> None:
        if self._loaded:
            self._loaded.service.gateway.close()
            self._loaded.background.close()

    def _load(self) -> _Loaded:
        with self._lock:
            self._loaded = self._loaded or self._assemble()
            return self._loaded

    def _assemble(self) -> _Loaded:
        from cuecard.context.sections.reactions import Arrived
        from cuecard.operations.reaction_triggers import TriggerWatch
        from cuecard.reactions.background import Background
        from cuecard.reactions.evidence import Evidence
        from cuecard.reactions.gateway import Gateway
        from cuecard.reactions.pools import Pools
        from cuecard.reactions.service import Reactions
        from cuecard.reactions.triggered import Triggered

        settings, activity, history = self._settings, self._activity, self.history
        gateway = Gateway(self._home, settings, history)
        evidence = Evidence(self._cards, self._github, settings)
        pools = Pools(activity, gateway, evidence, self._cards.clock)
        service = Reactions(settings, activity, gateway, evidence, self.audiences, pools, history)
        background = Background(Triggered(service, self._trails, self._runs), self._pace)
        watch, arrived = TriggerWatch(background, history), Arrived(history, background)
        return _Loaded(service, background, watch, arrived)
