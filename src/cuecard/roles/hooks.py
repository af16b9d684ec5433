"""Puts the parts of roles together, and gives the core their observer and sections."""

from collections.abc import Mapping

from cuecard.context.policies import SectionName
from cuecard.context.sections import Section
from cuecard.core import Call, Capability, Core, HookCall
from cuecard.roles.binder import Binder
from cuecard.roles.bindings import Announcements, Bindings, RequiredReads
from cuecard.roles.catalog import Catalog
from cuecard.roles.consolidation import ConsolidationStore, Consolidator, Lifecycle
from cuecard.roles.packet_tokens import PacketTokens
from cuecard.roles.registry import Roles
from cuecard.roles.relevance import Relevance
from cuecard.roles.sections import Persona, Required, RoleState
from cuecard.schema.events import Reply
from cuecard.schema.manager import Finding


class RolesCapability(Capability):
    def __init__(self, core: Core) -> None:
        self._core = core
        self.registry = Roles(core.cards, core.settings)
        self.bindings = Bindings(core.store, core.clock)
        self.catalog = Catalog(core.cards)
        self.consolidations = ConsolidationStore(core.store)
        self.consolidator = Consolidator(core.cards, self.catalog, self.consolidations)
        self.lifecycle = Lifecycle(core.cards, self.catalog, self.consolidator)
        self.required_reads = RequiredReads(core.activity)
        self.packet_tokens = PacketTokens(core.store, core.clock)
        self._announcements = Announcements(core.activity)
        self.binder = Binder(
            self.registry,
            self.bindings,
            core.engine.ledger,
            self.required_reads,
            self._announcements,
        )

    def sections(self) -> Mapping[SectionName, Section]:
        cards, engine = self._core.cards, self._core.engine
        relevance = Relevance(cards, self.catalog, engine.similar, engine.eligibility)
        state = RoleState(cards, self.catalog, self.lifecycle, engine.eligibility)
        return {
            "persona": Persona(self._announcements),
            "required_reads": Required(
                cards, self.catalog, relevance, self.required_reads, engine.eligibility, engine.cued
            ),
            "role_overview": state.overview,
            "consolidation": state.consolidation,
        }

    def observe(self, hook: HookCall) -> Reply | None:
        return self.binder.observe(hook)

    def tidy(self) -> None:
        for role in [] if self._core.settings.get().paused else self.registry.ids():
            self.lifecycle.run_upkeep(role, self.registry.policy(role))

    def diagnose(self, call: Call) -> list[Finding]:
        problems = self.registry.problems() + [p for r in self.registry.list() for p in r.problems]
        return [Finding(name="roles", ok=False, detail=" ".join(problems[:3]))] if problems else []
