"""Stores what a source's reader finds, and keeps the report."""

from collections.abc import Iterable
from contextlib import closing

from pydantic import ValidationError

from cuecard.cards import authoring
from cuecard.cards.store import validated
from cuecard.errors import ConflictError, InvalidError, NotFoundError, RefusedError, invalid
from cuecard.exchange.destination import Destination
from cuecard.exchange.fields import fitted, tidy, without_unusable
from cuecard.exchange.found import Fields, Found, FoundCard, Note, Reading, Skip
from cuecard.exchange.identity import derived_id, is_id
from cuecard.exchange.placing import Incoming, Placing
from cuecard.exchange.records import Records
from cuecard.exchange.report import Report
from cuecard.exchange.seen import Seen
from cuecard.exchange.stores import Stores
from cuecard.exchange.trust import Trust
from cuecard.exchange.writer import Writer
from cuecard.roles.names import is_role_id
from cuecard.schema.cards import Card
from cuecard.schema.projects import Workspace


class Importer:
    """Good for one run."""

    def __init__(
        self, stores: Stores, workspace: Workspace, reading: Reading, trust: Trust, report: Report
    ) -> None:
        dry_run = report.totals.dry_run
        self._stores, self._reading, self._trust, self._report = stores, reading, trust, report
        self._writer = Writer(stores.cards, reading.give_way, dry_run=dry_run)
        self._destination = Destination(workspace, self._writer, stores.consolidations)
        self._records = Records(stores, self._destination, trust, report, dry_run)
        self._seen = Seen()
        self._placing = Placing(stores.cards, self._writer, self._seen, trust)
        self._now = stores.cards.clock()

    def run(self, found: Iterable[Found]) -> None:
        with closing(self._seen):
            for item in found:
                self._reading.give_way()
                self._report.items += 1
                try:
                    self._take(item)
                except ValidationError as error:
                    self._report.skip(item.where, str(invalid(error.errors())))
                except (InvalidError, RefusedError, ConflictError, NotFoundError) as error:
                    self._report.skip(item.where, str(error))
                except RecursionError:
                    self._report.skip(item.where, "Its values are nested too deeply.")
                self._writer.commit_if_full()
            self._writer.commit()

    def _take(self, item: Found) -> None:
        if isinstance(item, FoundCard):
            self._card(item)
        elif isinstance(item, Skip):
            self._report.skip(item.where, item.reason)
        elif isinstance(item, Note):
            self._report.note(item.where, item.reason)
        else:
            self._records.take(item)

    def _card(self, item: FoundCard) -> None:
        fields, unknown = tidy(item.fields, self._reading.dates)
        notes = [f"A card has no field {name[:40]!r}, so it is not kept." for name in unknown]
        if item.lenient:
            notes += without_unusable(fields)
        if "id" in fields and not is_id(fields["id"]):
            fields["id"] = derived_id(fields["id"])
            notes.append("It has a new id: ids are letters, digits, - and _.")
        revisions = self._revisions(item.fields.get("revisions"))
        if revisions is None and item.source:
            fields.setdefault("source", item.source)
        for part in fitted(fields):
            card = self._complete(part)
            authoring.validate(card)
            if card.scope == "role":
                self._require_role(card.role or "", exported=revisions is not None)
            card = self._destination.linked(card, to_user_cards=self._trust.is_full)
            placed = self._placing.place(Incoming(card, frozenset(part), revisions))
            self._report.count(item.where, placed)
        for note in notes:
            self._report.note(item.where, note)

    def _revisions(self, given: object) -> list[Card] | None:
        if given is None:
            return None
        if not isinstance(given, list) or not all(isinstance(old, dict) for old in given):
            raise InvalidError("revisions: give a list of the card's earlier versions.")
        return [self._complete(tidy(old, self._reading.dates)[0]) for old in given]

    def _complete(self, fields: Fields) -> Card:
        scope = fields.get("scope") or ("role" if fields.get("role") else "project")
        project = (
            self._destination.project_for(fields.get("project")) if scope == "project" else None
        )
        created = fields.get("created_at") or fields.get("updated_at") or self._now
        defaults = {"id": "new", "origin": "import", "created_at": created, "updated_at": created}
        # A role's rules count on a memory's and a plan's own fields being there.
        if fields.get("kind") in ("memory", "plan"):
            defaults[fields["kind"]] = {}
        owner = {"project": project, "role": fields.get("role") if scope == "role" else None}
        return validated(defaults | fields | owner | {"scope": scope})

    def _require_role(self, role: str, *, exported: bool) -> None:
        """The cards of a removed role stay, so an export may hold some that have none."""
        self._trust.require_user_for_roles()
        is_known = role in self._trust.roles or exported or self._stores.roles.get(role)
        if not (is_known and is_role_id(role)):
            raise NotFoundError(f"role: there is no role {role!r}. Add it with `role add`.")
