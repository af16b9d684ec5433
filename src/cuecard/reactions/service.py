"""Gets a reaction: finds or builds the pool, asks the panel, and keeps the result."""

from dataclasses import dataclass

from cuecard.masking import excerpt, mask
from cuecard.reactions import panel
from cuecard.reactions.audiences import AudienceStore, normal_name
from cuecard.reactions.evidence import Evidence, card_ids
from cuecard.reactions.gateway import Gateway, Line
from cuecard.reactions.history import History
from cuecard.reactions.models import ModelError, SetupError
from cuecard.reactions.pools import Pools
from cuecard.reactions.questions import Reading, agent_instructions
from cuecard.schema.projects import Workspace
from cuecard.schema.reactions import Ask, Audience, Pair, Persona, Reaction, Votes
from cuecard.settings import SettingsFile
from cuecard.storage.database import Database

NO_MODEL = (
    "No model is set, so nobody has read the text. Choose one with `cuecard init --provider host`,"
    " or set reactions.base_url and reactions.model."
)
EVALUATION = "evaluation: "
"""Starts the name of a pool that was built for labelled pairs."""
_STOCK_NOTE = "The model built no personas from this project, so general readers stood in."


@dataclass(frozen=True, slots=True)
class Seated:
    personas: list[Persona]
    cards: list[str]
    """Those that the personas may repeat."""
    warm: bool
    stock: bool = False


@dataclass(frozen=True)
class Reactions:
    settings: SettingsFile
    activity: Database
    gateway: Gateway
    evidence: Evidence
    audiences: AudienceStore
    pools: Pools
    history: History

    def ask(self, workspace: Workspace, session: str | None, request: Ask) -> Reaction:
        """By hand: never capped, and always on the present evidence."""
        project = workspace.project
        if not self.settings.get(project).reactions.has_model:
            audience = self.described(project, request.audience)
            how = agent_instructions(_reading(audience, request), audience.personas)
            return Reaction(leaning=None, why=NO_MODEL, audience=audience.name, instructions=how)
        reaction, cards = self.hear(workspace, request)
        if self.settings.get(project).activity.days:
            with self.gateway.while_open(), self.activity.write():
                number = self.history.add(project, session, "answered", excerpt(request.artifact))
                self.keep(number, reaction, cards)
        return reaction

    def hear(
        self, workspace: Workspace, request: Ask, *, triggered: bool = False
    ) -> tuple[Reaction, list[str]]:
        """The reaction, and the cards that it may repeat."""
        line = self.gateway.line(workspace.project)
        audience = self.described(workspace.project, request.audience)
        seated = self.seat(line, workspace, audience, recent_will_do=triggered)
        reaction = panel.convene(line, _reading(audience, request), seated.personas)
        reaction.warm, reaction.audience, reaction.tokens = seated.warm, audience.name, line.tokens
        reaction.notes += [_STOCK_NOTE] if seated.stock else []
        return reaction, seated.cards

    def keep(self, number: int, reaction: Reaction, cards: list[str]) -> None:
        """Unless one of the cards was purged while the readers were at work."""
        with self.activity.write():
            if self.evidence.all_exist(cards):
                self.history.answer(number, reaction, cards)
            else:
                self.history.end(number, "dropped")

    def seat(
        self, line: Line, workspace: Workspace, audience: Audience, *, recent_will_do: bool = False
    ) -> Seated:
        if audience.edited:
            behind = self.audiences.cards(workspace.project, audience.name)
            moved = self.evidence.in_other_scopes([c for cards in behind.values() for c in cards])
            personas = [p for p in audience.personas if moved.isdisjoint(behind[p.description])]
            return Seated(personas, [c for p in personas for c in behind[p.description]], True)
        pool, warm = self.pools.recent(line, audience) if recent_will_do else None, True
        if pool is None:
            evidence = self.evidence.collect(workspace, audience.files)
            pool, warm = self.pools.current(line, audience, evidence)
        return Seated(pool.personas, pool.cards, warm, pool.stock)

    def described(self, project: str, name: str) -> Audience:
        """With the personas that would read a text now, if they are built."""
        audience = self.audiences.get(project, name)
        pool = self.pools.stored(project, audience.name)
        if pool is None or audience.edited:
            return audience
        built = pool.model_dump(include={"model", "built_at"}) | {"personas": pool.personas}
        # A description that is used as a name means the same in any case or spacing.
        if normal_name(audience.description) == normal_name(pool.description):
            built["description"] = pool.description
        return audience.model_copy(update=built)

    def set_personas(self, project: str, name: str, personas: list[Persona]) -> None:
        """Words that a model wrote stay tied to all the cards that it was shown."""
        behind = self.audiences.cards(project, name)
        if pool := self.pools.stored(project, name):
            behind |= {persona.description: pool.cards for persona in pool.personas}
        tied = [(p, behind.get(p.description) or card_ids(p.sources)) for p in personas]
        self.audiences.put_personas(project, name, tied)

    def judge(self, project: str, pair: Pair) -> Votes:
        """The pair's readers are not this project's, so its evidence is left out."""
        if not self.settings.get(project).reactions.has_model:
            raise SetupError(NO_MODEL)
        line = self.gateway.line(project)
        description = mask(pair.audience) or "General readers"
        audience = Audience(name=EVALUATION + description, description=description)
        pool, _ = self.pools.current(line, audience, {})
        reading = Reading(description, pair.question, (mask(pair.a), mask(pair.b)))
        try:
            readers = panel.convene(line, reading, pool.personas, drop_misquotes=False).readers
        except SetupError:
            raise
        except ModelError as error:
            return Votes(model=line.name, tokens=line.tokens, error=str(error))
        personas = [reader for reader in readers if not reader.typical]
        return Votes(
            panel=panel.WINNERS[panel.majority(personas)] if personas else None,
            no_persona=panel.WINNERS[readers[0].leaning] if readers[0].typical else None,
            model=line.name,
            tokens=line.tokens,
        )


def _reading(audience: Audience, request: Ask) -> Reading:
    texts = tuple(mask(text) for text in (request.artifact, request.versus) if text)
    return Reading(audience.description, mask(request.goal), texts)
