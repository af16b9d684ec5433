"""Gets a reaction: finds or builds the pool, asks the panel, and keeps the result."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from cuecard.core import Core
from cuecard.errors import UnavailableError
from cuecard.masking import excerpt, mask
from cuecard.reactions import panel
from cuecard.reactions.audiences import BUILT_IN, AudienceStore, normalise_name
from cuecard.reactions.gateway import Gateway, ModelClient
from cuecard.reactions.history import History
from cuecard.reactions.models import ModelError, SetupError
from cuecard.reactions.pools import Evidence, Pools, card_ids
from cuecard.reactions.questions import Material, agent_instructions
from cuecard.schema.projects import Workspace
from cuecard.schema.reactions import Ask, Audience, Pair, Persona, Reaction, Votes

_NO_MODEL = (
    "No model is set, so nobody has read the text. Choose one with `cuecard init --provider host`,"
    " or set reactions.base_url and reactions.model."
)
_EVALUATION = "evaluation: "
"""Starts the name of a pool that was built for labelled pairs."""
_STOCK_NOTE = "The model built no personas from this project, so general readers stood in."


@dataclass(frozen=True, slots=True)
class ChosenPersonas:
    personas: list[Persona]
    cards: list[str]
    """The cards that the personas may repeat."""
    warm: bool
    stock: bool = False


class Reactions:
    """Gets reactions, and keeps a project's audiences."""

    def __init__(
        self,
        core: Core,
        gateway: Gateway,
        evidence: Evidence,
        audiences: AudienceStore,
        pools: Pools,
        history: History,
    ) -> None:
        self._settings, self._store, self._activity = core.settings, core.store, core.activity
        self._gateway, self._evidence = gateway, evidence
        self._audiences, self._pools, self._history = audiences, pools, history

    def ask(
        self,
        workspace: Workspace,
        session: str | None,
        request: Ask,
        cancelled: threading.Event | None,
    ) -> Reaction:
        """Answer an explicit `ask`. It is never capped, and always uses the present evidence."""
        project = workspace.project
        if not self._settings.get(project).reactions.has_model:
            audience = self.describe_audience(project, request.audience)
            how = agent_instructions(_material(audience, request), audience.personas)
            return Reaction(leaning=None, why=_NO_MODEL, audience=audience.name, instructions=how)
        try:
            reaction, cards = self.get_reaction(workspace, request, cancelled=cancelled)
        except ModelError as error:
            is_cancelled = cancelled is not None and cancelled.is_set()
            if not is_cancelled:
                failure = partial(self._history.end, status="failed", error=excerpt(str(error)))
                with suppress(UnavailableError):
                    self._record(project, session, request, failure)
            raise
        self._record(project, session, request, lambda n: self.save_answer(n, reaction, cards))
        return reaction

    def _record(
        self, project: str, session: str | None, request: Ask, end: Callable[[int], None]
    ) -> None:
        """Add an `ask` to the past reactions, and have `end` store how it went."""
        if self._settings.get(project).activity.days:
            texts = excerpt(request.artifact), excerpt(request.versus or "")
            with self._gateway.while_open(), self._activity.write():
                end(self._history.add(project, session, "answered", *texts))

    def get_reaction(
        self,
        workspace: Workspace,
        request: Ask,
        *,
        triggered: bool = False,
        cancelled: threading.Event | None = None,
    ) -> tuple[Reaction, list[str]]:
        """Ask the audience, and return its reaction and the cards that this may repeat."""
        client = self._gateway.client_for(workspace.project, cancelled)
        audience = self.describe_audience(workspace.project, request.audience)
        chosen = self.choose_personas(client, workspace, audience, accept_recent=triggered)
        reaction = panel.ask_readers(client, _material(audience, request), chosen.personas)
        reaction.warm, reaction.audience, reaction.tokens = (
            chosen.warm,
            audience.name,
            client.tokens,
        )
        reaction.notes += [*client.notes, _STOCK_NOTE] if chosen.stock else client.notes
        return reaction, chosen.cards

    def save_answer(self, number: int, reaction: Reaction, cards: list[str]) -> None:
        """Store the reaction, unless one of its cards was purged while the model was asked."""
        with self._activity.write():
            if self._evidence.all_exist(cards):
                self._history.answer(number, reaction, cards)
            else:
                self._history.end(number, "dropped")

    def choose_personas(
        self,
        client: ModelClient,
        workspace: Workspace,
        audience: Audience,
        *,
        accept_recent: bool = False,
    ) -> ChosenPersonas:
        """Return the user's personas for the audience, or else those of its pool."""
        if audience.edited:
            cards_of = self._audiences.cards(workspace.project, audience.name)
            moved = self._evidence.in_other_scopes(
                [c for cards in cards_of.values() for c in cards]
            )
            personas = [p for p in audience.personas if moved.isdisjoint(cards_of[p.description])]
            return ChosenPersonas(
                personas, [c for p in personas for c in cards_of[p.description]], True
            )
        pool, warm = self._pools.recent(client, audience) if accept_recent else None, True
        if pool is None:
            evidence = self._evidence.collect(workspace, audience.files)
            pool, warm = self._pools.current(client, audience, evidence)
        return ChosenPersonas(pool.personas, pool.cards, warm, pool.stock)

    def describe_audience(self, project: str, name: str) -> Audience:
        """Return the audience with the personas that would read a text now, if they are built."""
        audience = self._audiences.get(project, name)
        pool = self._pools.stored(project, audience.name)
        if pool is None or audience.edited:
            return audience
        built = pool.model_dump(include={"model", "built_at"}) | {"personas": pool.personas}
        # A description that is used as a name means the same in any case or spacing.
        if normalise_name(audience.description) == normalise_name(pool.description):
            built["description"] = pool.description
        return audience.model_copy(update=built)

    def audience_names(self, project: str) -> list[str]:
        """Return the built-in audiences, the stored ones, and those that only have a pool."""
        pooled = [name for name in self._pools.names(project) if not name.startswith(_EVALUATION)]
        return list(dict.fromkeys([*BUILT_IN, *self._audiences.names(project), *pooled]))

    def save_audience(
        self, project: str, audience: Audience, personas: list[Persona] | None
    ) -> None:
        """Store the audience. If `personas` differ from its own, they become the user's."""
        with self._store.write():
            self._audiences.put(project, audience)
            if personas is not None and personas != audience.personas:
                self._set_personas(project, audience.name, personas)

    def remove_audience(self, project: str, name: str) -> None:
        self._audiences.remove(project, name)
        self._pools.remove(project, name)

    def rebuild_pool(
        self, workspace: Workspace, name: str, cancelled: threading.Event | None
    ) -> Audience:
        """Build the audience's pool anew from the present evidence, and return the audience."""
        project = workspace.project
        if not self._settings.get(project).reactions.has_model:
            raise SetupError(_NO_MODEL)
        audience = self.describe_audience(project, name)
        client = self._gateway.client_for(project, cancelled)
        self._pools.remove(project, audience.name)
        if self.choose_personas(client, workspace, audience).stock:
            raise SetupError("The model gave no personas in time. Try again, or use another model.")
        return self.describe_audience(project, audience.name)

    def _set_personas(self, project: str, name: str, personas: list[Persona]) -> None:
        """Store the user's personas. One that a model wrote stays tied to the cards it saw."""
        cards_of = self._audiences.cards(project, name)
        if pool := self._pools.stored(project, name):
            cards_of |= {persona.description: pool.cards for persona in pool.personas}
        tied = [(p, cards_of.get(p.description) or card_ids(p.sources)) for p in personas]
        self._audiences.put_personas(project, name, tied)

    def judge(self, project: str, pair: Pair, cancelled: threading.Event | None) -> Votes:
        """Return the votes on a labelled pair. The project's evidence is left out."""
        if not self._settings.get(project).reactions.has_model:
            raise SetupError(_NO_MODEL)
        client = self._gateway.client_for(project, cancelled)
        description = mask(pair.audience) or "General readers"
        audience = Audience(name=_EVALUATION + description, description=description)
        pool, _ = self._pools.current(client, audience, {})
        material = Material(description, pair.question, (mask(pair.a), mask(pair.b)))
        try:
            readers = panel.ask_readers(
                client, material, pool.personas, drop_misquotes=False
            ).readers
        except SetupError:
            raise
        except ModelError as error:
            return Votes(model=client.name, tokens=client.tokens, error=str(error))
        personas = [reader for reader in readers if not reader.typical]
        return Votes(
            panel=panel.WINNERS[panel.majority(personas)] if personas else None,
            no_persona=panel.WINNERS[readers[0].leaning] if readers[0].typical else None,
            model=client.name,
            tokens=client.tokens,
        )


def _material(audience: Audience, request: Ask) -> Material:
    texts = tuple(mask(text) for text in (request.artifact, request.versus) if text)
    return Material(audience.description, mask(request.goal), texts)
