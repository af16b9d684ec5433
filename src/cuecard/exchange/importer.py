"""Stores what a source's reader finds, and keeps the report."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass, field

from pydantic import ValidationError

from cuecard.cards import authoring
from cuecard.cards.store import CardStore, validated
from cuecard.errors import ConflictError, InvalidError, NotFoundError, RefusedError, invalid
from cuecard.exchange.fields import fitted, tidy
from cuecard.exchange.found import Fields, Found, FoundCard, FoundRecord, Note, Reading, Skip
from cuecard.exchange.identity import derived_id, is_id
from cuecard.exchange.placing import Incoming, Placing
from cuecard.exchange.report import Report
from cuecard.exchange.seen import Seen
from cuecard.exchange.trust import Trust
from cuecard.exchange.writer import Writer
from cuecard.schema.cards import Card


@dataclass(frozen=True, slots=True)
class Destination:
    project: str
    has_role: Callable[[str], bool]
    projects: dict[str, str] = field(default_factory=dict)
    """For an export of several projects: the id that each of them has here."""

    def project_for(self, given: str | None) -> str:
        return self.projects.get(given or "", self.project)


class Importer:
    def __init__(
        self,
        cards: CardStore,
        writer: Writer,
        destination: Destination,
        trust: Trust,
        report: Report,
    ) -> None:
        self._cards = cards
        self._writer = writer
        self._destination = destination
        self._trust = trust
        self._report = report
        self._seen = Seen()
        self._placing = Placing(cards, writer, self._seen, trust)
        self._now = cards.clock()

    def run(
        self,
        reading: Reading,
        found: Iterable[Found],
        records: Mapping[str, Callable[[FoundRecord], None]],
    ) -> None:
        """`records` store whatever is not a card."""
        with closing(self._seen):
            for item in found:
                reading.give_way()
                self._report.items += 1
                try:
                    self._take(item, reading, records)
                except ValidationError as error:
                    self._report.skip(item.where, str(invalid(error.errors())))
                except (InvalidError, RefusedError, ConflictError, NotFoundError) as error:
                    self._report.skip(item.where, str(error))
                except RecursionError:
                    self._report.skip(item.where, "Its values are nested too deeply.")
                self._writer.commit_if_full()
            self._writer.finish()

    def local_id(self, given: str, shelf: str) -> str:
        """The id here of a card that the source names."""
        return self._placing.local_id(given if is_id(given) else derived_id(given), shelf)

    def _take(
        self, item: Found, reading: Reading, records: Mapping[str, Callable[[FoundRecord], None]]
    ) -> None:
        if isinstance(item, FoundCard):
            self._card(item, reading)
        elif isinstance(item, Skip):
            self._report.skip(item.where, item.reason)
        elif isinstance(item, Note):
            self._report.note(item.where, item.reason)
        elif item.kind in records:
            self._writer.commit()
            records[item.kind](item)
        else:
            raise InvalidError(f"record: {item.kind[:40]!r} is unknown. Upgrade Cuecard.")

    def _card(self, item: FoundCard, reading: Reading) -> None:
        fields, unknown = tidy(item.fields, reading.dates)
        for name in unknown:
            self._report.note(item.where, f"A card has no field {name[:40]!r}, so it is not kept.")
        if "id" in fields and not is_id(fields["id"]):
            fields["id"] = derived_id(fields["id"])
            self._report.note(item.where, "It has a new id: ids are letters, digits, - and _.")
        revisions = self._revisions(item.fields.get("revisions"))
        if revisions is None and item.source:
            fields.setdefault("source", item.source)
        for part in fitted(fields):
            card = self._linked(self._complete(part))
            authoring.validate(card)
            placed = self._placing.place(Incoming(card, frozenset(part), revisions))
            self._report.count(item.where, placed)

    def _revisions(self, given: object) -> list[Card] | None:
        if given is None:
            return None
        if not isinstance(given, list) or not all(isinstance(old, dict) for old in given):
            raise InvalidError("revisions: give a list of the card's earlier versions.")
        return [self._complete(tidy(old, None)[0]) for old in given]

    def _complete(self, fields: Fields) -> Card:
        scope = fields.get("scope") or ("role" if fields.get("role") else "project")
        role = fields.get("role") if scope == "role" else None
        if scope == "role" and not self._destination.has_role(role or ""):
            self._trust.require_user_for_roles()
            raise NotFoundError(f"role: there is no role {role!r}. Add it with `role add`.")
        project = self._destination.project_for(fields.get("project"))
        created = fields.get("created_at") or fields.get("updated_at") or self._now
        return validated(
            {"id": "new", "origin": "import", "created_at": created, "updated_at": created}
            | fields
            | {"scope": scope, "role": role, "project": project if scope == "project" else None}
        )

    def _linked(self, card: Card) -> Card:
        """Links follow the cards that had to take a new id."""
        links: Fields = {
            name: self.local_id(target, card.shelf)
            for name in ("supersedes", "superseded_by")
            if (target := getattr(card, name)) and not self._is_shared(target)
        }
        if card.proposal and not self._is_shared(card.proposal.card):
            target = self.local_id(card.proposal.card, card.shelf)
            links["proposal"] = card.proposal.model_copy(update={"card": target})
        if card.memory and card.memory.inputs:
            inputs = [self.local_id(given, card.shelf) for given in card.memory.inputs]
            links["memory"] = card.memory.model_copy(update={"inputs": inputs})
        return card.model_copy(update=links) if links else card

    def _is_shared(self, card_id: str) -> bool:
        """A project's card may replace one of the user's."""
        target = self._writer.get(card_id)
        return bool(target and target.scope == "user" and self._trust.is_full)
