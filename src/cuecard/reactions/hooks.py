"""Puts the parts of reactions together. Most projects use none, so only the records load early."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from cuecard.activity.blanking import IsPurged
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
    from cuecard.reactions.gateway import Gateway, Keys
    from cuecard.reactions.service import Reactions
    from cuecard.reactions.triggers import Triggers


@dataclass(frozen=True, slots=True)
class _Loaded:
    """The parts that are imported and built on first use."""

    service: "Reactions"
    keys: "Keys"
    gateway: "Gateway"
    background: "Background"
    triggers: "Triggers"


class ReactionsCapability(Capability):
    def __init__(self, core: Core, github: GitHub, runs: Runs) -> None:
        self._core, self._github, self._runs = core, github, runs
        self._lock = threading.Lock()
        self._loaded: _Loaded | None = None
        self._audiences = AudienceStore(core.store)
        self.history = History(core.activity, core.clock)
        self.history.fail_unfinished()

    @property
    def service(self) -> "Reactions":
        return self._load().service

    @property
    def keys(self) -> "Keys":
        return self._load().keys

    def sections(self) -> Mapping[SectionName, Section]:
        return {"reactions": self._arrived}

    def observe(self, hook: HookCall) -> Reply | None:
        return self._load().triggers.observe(hook) if hook.settings.reactions.triggers else None

    def _arrived(self, inputs: SectionInput) -> Block | None:
        return self._load().triggers.section(inputs) if inputs.settings.reactions.triggers else None

    def is_busy(self) -> bool:
        return self._loaded is not None and self._loaded.background.is_busy()

    def tidy(self) -> None:
        for project in self.history.projects():
            kept = self._core.settings.get(project).activity.records_kept
            self.history.expire(project, self._core.clock() - kept)

    def forget_project(self, project: str) -> None:
        for name in self._audiences.names(project):
            self._audiences.remove(project, name)
        self.history.forget_project(project)

    def move_project(self, source: str, target: str) -> None:
        self._audiences.move(source, target)

    def forget_text(self, is_purged: IsPurged) -> None:
        self.history.forget_text(is_purged)

    def forget_cards(self, ids: set[str]) -> None:
        self.history.forget_cards(ids)

    def close(self) -> None:
        if self._loaded:
            self._loaded.gateway.close()
            self._loaded.background.close()

    def _load(self) -> _Loaded:
        with self._lock:
            self._loaded = self._loaded or self._assemble()
            return self._loaded

    def _assemble(self) -> _Loaded:
        from cuecard.reactions.background import Background, TriggerRules
        from cuecard.reactions.gateway import Gateway, Keys
        from cuecard.reactions.pools import Evidence, Pools
        from cuecard.reactions.service import Reactions
        from cuecard.reactions.triggers import Triggers

        core, history = self._core, self.history
        keys = Keys(core.home)
        gateway = Gateway(core.home, core.settings, history, keys)
        evidence = Evidence(core.cards, self._github, core.settings)
        pools = Pools(core.activity, gateway, evidence, core.clock)
        service = Reactions(core, gateway, evidence, self._audiences, pools, history)
        rules = TriggerRules(core, service, gateway, history, self._runs)
        background = Background(rules, core.pace)
        return _Loaded(service, keys, gateway, background, Triggers(background, history))
