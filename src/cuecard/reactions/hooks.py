"""Puts the parts of reactions together. Most projects use none, so only the records load early."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from cuecard.context.policies import SectionName
from cuecard.context.sections import Block, Section, SectionInput
from cuecard.core import Capability, Core, HookCall
from cuecard.projects.github import GitHub
from cuecard.reactions.audiences import AudienceStore
from cuecard.reactions.history import History
from cuecard.runs.lifecycle import Runs
from cuecard.schema.events import Reply

if TYPE_CHECKING:
    from cuecard.reactions.background import Background
    from cuecard.reactions.service import Reactions


@dataclass(frozen=True, slots=True)
class _Loaded:
    service: "Reactions"
    background: "Background"
    observer: Callable[[HookCall], Reply | None]
    section: Section


class ReactionsCapability(Capability):
    def __init__(self, core: Core, github: GitHub, runs: Runs) -> None:
        self._core, self._github, self._runs = core, github, runs
        self._lock = threading.Lock()
        self._loaded: _Loaded | None = None
        self.audiences = AudienceStore(core.store)
        self.history = History(core.activity, core.clock)
        self.history.fail_unfinished()

    @property
    def service(self) -> "Reactions":
        return self._load().service

    def sections(self) -> Mapping[SectionName, Section]:
        return {"reactions": self._arrived}

    def observe(self, hook: HookCall) -> Reply | None:
        return self._load().observer(hook) if hook.settings.reactions.triggers else None

    def _arrived(self, inputs: SectionInput) -> Block | None:
        return self._load().section(inputs) if inputs.settings.reactions.triggers else None

    def is_busy(self) -> bool:
        return self._loaded is not None and self._loaded.background.is_busy()

    def tidy(self) -> None:
        for project in self.history.projects():
            kept = self._core.settings.get(project).activity.records_kept
            self.history.expire(project, self._core.cards.clock() - kept)

    def forget_project(self, project: str) -> None:
        for name in self.audiences.names(project):
            self.audiences.remove(project, name)
        self.history.forget_project(project)

    def move_project(self, source: str, target: str) -> None:
        self.audiences.move(source, target)

    def forget_cards(self, ids: set[str]) -> None:
        self.history.forget_cards(ids)

    def close(self) -> None:
        if self._loaded:
            self._loaded.service.gateway.close()
            self._loaded.background.close()

    def _load(self) -> _Loaded:
        with self._lock:
            self._loaded = self._loaded or self._assemble()
            return self._loaded

    def _assemble(self) -> _Loaded:
        from cuecard.reactions.background import Background
        from cuecard.reactions.evidence import Evidence
        from cuecard.reactions.gateway import Gateway
        from cuecard.reactions.pools import Pools
        from cuecard.reactions.service import Reactions
        from cuecard.reactions.triggered import Triggered
        from cuecard.reactions.triggers import Arrived, TriggerWatch

        settings, activity, history = self._core.settings, self._core.activity, self.history
        gateway = Gateway(self._core.home, settings, history)
        evidence = Evidence(self._core.cards, self._github, settings)
        pools = Pools(activity, gateway, evidence, self._core.cards.clock)
        service = Reactions(settings, activity, gateway, evidence, self.audiences, pools, history)
        background = Background(Triggered(service, self._core.trails, self._runs), self._core.pace)
        watch, arrived = TriggerWatch(background, history), Arrived(history, background)
        return _Loaded(service, background, watch, arrived)
