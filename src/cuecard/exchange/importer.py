"""Stores the cards, roles and runs that a reader yields, and reports on them."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

from pydantic import ValidationError

from cuecard.cards import authoring
from cuecard.cards.identity import derived_id
from cuecard.cards.store import validated
from cuecard.errors import ConflictError, InvalidError, NotFoundError, RefusedError, invalid
from cuecard.exchange.deduplicate import CardResult, Deduplicator, Incoming, SeenCards
from cuecard.exchange.destination import Destination, match_projects
from cuecard.exchange.fields import drop_unusable, field_name, normalise_fields, split_to_fit
from cuecard.exchange.journal import ImportChange
from cuecard.exchange.pages import Pages
from cuecard.exchange.reading import (
    Fields,
    Found,
    FoundCard,
    FoundPage,
    FoundRecord,
    Note,
    Skip,
    SourceReading,
)
from cuecard.exchange.rows import NumberedRows, is_count, is_numbered
from cuecard.exchange.source_items import SourceItem, digests_of, revision_label
from cuecard.exchange.trust import Trust
from cuecard.exchange.values import is_blank, is_id
from cuecard.masking import mask, mask_all
from cuecard.projects.identity import Projects
from cuecard.roles.registry import Roles
from cuecard.roles.validation import is_role_id, role_id
from cuecard.runs.store import RunStore
from cuecard.schema.cards import USER_SHELF, Card, project_shelf, role_shelf
from cuecard.schema.exchange import ExportedProjects, ExportedRun, Imported, Remark
from cuecard.schema.knowledge import Consolidation
from cuecard.schema.roles import AddRole, Role
from cuecard.schema.runs import Run

_SAMPLE_CARDS = 5
_KINDS_OF_NOTE = 200


class ImportReport:
    """Collects the counts and remarks of one import."""

    def __init__(self, format: str, *, dry_run: bool) -> None:
        self.totals = Imported(format=format, dry_run=dry_run)
        self.items = 0
        self._first_places: dict[str, str] = {}
        self._repeats: Counter[str] = Counter()

    def count(self, where: str, result: CardResult) -> None:
        totals = self.totals
        if result.outcome == "imported":
            totals.imported += 1
            totals.drafts += result.card.status == "draft"
            if len(totals.sample) < _SAMPLE_CARDS:
                totals.sample.append(result.card.summary[:200])
        elif result.outcome == "updated":
            totals.updated += 1
        elif result.outcome == "retired":
            totals.retired += 1
        else:
            totals.merged += 1
            totals.drafts += result.outcome == "proposed"
        if result.note:
            self.note(where, result.note)

    def skip(self, where: str, reason: str) -> None:
        self.totals.skipped.append(Remark(where=mask(where), reason=mask(reason)))

    def note(self, where: str, reason: str) -> None:
        """Add a note. One that repeats is reported once, with a count."""
        if reason in self._first_places or len(self._first_places) < _KINDS_OF_NOTE:
            self._first_places.setdefault(reason, where)
            self._repeats[reason] += 1

    def result(self) -> Imported:
        notes = []
        for reason, where in self._first_places.items():
            more = self._repeats[reason] - 1
            place = f"{where} and {more:,} more" if more else where
            notes.append(Remark(where=mask(place), reason=mask(reason)))
        return self.totals.model_copy(update={"notes": notes})


@dataclass(frozen=True)
class RecordImporter:
    """Stores what an import finds besides cards: roles, consolidations, runs and projects."""

    destination: Destination
    trust: Trust
    report: ImportReport
    roles: Roles
    runs: RunStore
    projects: Projects

    @property
    def dry_run(self) -> bool:
        return self.report.totals.dry_run

    def require_role(self, role: str, *, exported: bool) -> None:
        """Raise unless cards may be imported for this role.

        The cards of a removed role stay, so an export may hold cards whose role is gone.
        """
        self.trust.require_user_for_roles()
        is_known = role in self.trust.roles or exported or self.roles.get(role)
        if not (is_known and is_role_id(role)):
            raise NotFoundError(f"role: there is no role {role!r}. Add it with `role add`.")

    def store(self, record: FoundRecord) -> None:
        handlers = {
            "role": self._role,
            "consolidation": self._consolidation,
            "run": self._run,
            "projects": self._projects,
        }
        if record.kind not in handlers:
            raise InvalidError(f"record: {record.kind[:40]!r} is unknown. Upgrade Cuecard.")
        handlers[record.kind](record)

    def _role(self, record: FoundRecord) -> None:
        """Store a new role. The persona of a role that is here is never replaced."""
        self.trust.require_user_for_roles()
        given = Role.model_validate(
            {"origin": "import", "updated_at": self.destination.writer.cards.clock()}
            | record.fields
        )
        name = role_id(given.id)
        persona = AddRole(id=name, persona=mask(given.persona)).persona
        known = self.roles.get(name)
        if known and known.persona.split() != persona.split():
            advice = f"To replace it, use `cuecard role add {name} --persona FILE`."
            raise ConflictError(f"The role {name} has another persona here, which stays. {advice}")
        if not known and name not in self.trust.roles:
            self.report.totals.roles += 1
            origin = given.origin if self.trust.is_full else "import"
            if not self.dry_run:
                own = {"id": name, "persona": persona, "origin": origin}
                role = self.roles.restore(given.model_copy(update=own))
                self._record(ImportChange("role", name, 0, role.revision))
        self.trust.roles.add(name)

    def _consolidation(self, record: FoundRecord) -> None:
        self.trust.require_user_for_roles()
        consolidation = Consolidation.model_validate(record.fields)
        if consolidation.role not in self.trust.roles and not self.roles.get(consolidation.role):
            raise NotFoundError(
                f"role: there is no role {consolidation.role!r}. Add it with `role add`."
            )
        shelf, consolidation_id = (
            role_shelf(consolidation.role),
            self.destination.consolidation_id(consolidation.id, consolidation.role),
        )
        known = self.destination.consolidations.get(consolidation_id)
        if self.dry_run or (
            known and (known.status, consolidation.status) != ("requested", "completed")
        ):
            return
        links = {
            name: [self.destination.card_id(given, shelf) for given in getattr(consolidation, name)]
            for name in ("inputs", "outputs", "skipped")
        }
        revisions = {
            self.destination.card_id(i, shelf): n for i, n in consolidation.revisions.items()
        }
        own = {"id": consolidation_id, "revisions": revisions, **links}
        self.destination.consolidations.put(consolidation.model_copy(update=own))

    def _run(self, record: FoundRecord) -> None:
        """Store a run without a session, so that the next session adopts it."""
        workspace, runs = self.destination.workspace, self.runs
        given = ExportedRun.model_validate({"project": "", "worktree": ""} | record.fields)
        project = self.destination.project_for(given.project)
        run_id = given.id if is_id(given.id) else derived_id(given.id)
        if (existing := runs.get(run_id)) and existing.project != project:
            run_id = derived_id(project, run_id)
        known = runs.get(run_id)
        if known and (known.updated_at >= given.updated_at or self.trust.by_agent):
            return
        self.report.totals.runs += 1
        if self.dry_run:
            return
        had = [checkpoint.model_dump() for checkpoint in runs.checkpoints(run_id)]
        new = [c for c in given.checkpoints if mask_all(c.model_dump()) not in had]
        worktree = workspace.root if project == workspace.project else given.worktree
        own = {"id": run_id, "project": project, "worktree": known.worktree if known else worktree}
        last = given.last or next(reversed(given.checkpoints), None)
        state = {"session": known.session if known else None, "last": last}
        runs.put(Run.model_validate(dict(given) | own | state), new)
        self._record(ImportChange("run", run_id, int(bool(known)), len(had) + len(new)))

    def _record(self, change: ImportChange) -> None:
        self.destination.writer.journal.record([change])

    def _projects(self, record: FoundRecord) -> None:
        exported = ExportedProjects.model_validate(record.fields).projects
        workspace = self.destination.workspace
        if self.trust.is_full:
            local = match_projects(self.projects, workspace, exported, dry_run=self.dry_run)
            self.destination.projects.update(local)
            for other in exported:
                if local[other.id] != workspace.project:
                    reason = f"The cards of {other.name} go to that project, not to this one."
                    self.report.note(record.where, reason)
            return
        self.destination.refused_projects.update(other.id for other in exported if not other.here)
        if self.destination.refused_projects:
            raise RefusedError("Only the user imports other projects, from a file of their own.")


class Importer:
    """Runs one import. Make a new one for the next."""

    def __init__(self, reading: SourceReading, records: RecordImporter) -> None:
        self._reading = reading
        self._records = records
        self._destination = records.destination
        self._trust = records.trust
        self._report = records.report
        self._writer = records.destination.writer
        self._seen = SeenCards()
        self._deduplicator = Deduplicator(self._writer.cards, self._writer, self._seen, self._trust)
        self._pages = Pages(self._writer.cards)
        self._rows = NumberedRows(self._writer.cards, self._deduplicator.is_claimed)
        self._now = self._writer.cards.clock()

    def run(self, found: Iterable[Found]) -> None:
        with closing(self._seen):
            for item in found:
                self._report.items += 1
                with self._step(item.where):
                    self._store(item)
            for row, stored in self._rows.waiting():
                with self._step(row.where):
                    self._put(row, stored, is_new_row=True)
            self._writer.commit()

    @contextmanager
    def _step(self, where: str) -> Iterator[None]:
        """Pause for hooks before an item, and report it as skipped if it is refused."""
        self._reading.give_way()
        try:
            yield
        except ValidationError as error:
            self._report.skip(where, str(invalid(error.errors())))
        except (InvalidError, RefusedError, ConflictError, NotFoundError) as error:
            self._report.skip(where, str(error))
        except RecursionError:
            self._report.skip(where, "Its values are nested too deeply.")
        self._writer.commit_if_full()

    def _store(self, item: Found) -> None:
        if isinstance(item, FoundCard):
            for incoming in self._cards(item):
                stored = self._rows.card_of(incoming) if is_numbered(incoming) else None
                if stored or not (is_numbered(incoming) and self._rows.waits(incoming)):
                    self._put(incoming, stored)
        elif isinstance(item, FoundPage):
            self._page(item)
        elif isinstance(item, Skip):
            self._report.skip(item.where, item.reason)
        elif isinstance(item, Note):
            self._report.note(item.where, item.reason)
        else:
            self._records.store(item)

    def _put(
        self,
        incoming: Incoming,
        stored: Card | None,
        item: SourceItem | None = None,
        *,
        is_new_row: bool = False,
    ) -> None:
        if stored:
            result = self._deduplicator.update(stored, incoming, item)
        else:
            result = self._deduplicator.store(incoming, is_new_row=is_new_row)
        self._report.count(incoming.where, result)

    def _page(self, page: FoundPage) -> None:
        project = self._destination.workspace.project
        shelf = USER_SHELF if page.scope == "user" else project_shelf(project)
        rules: list[Incoming] = []
        for rule in page.rules:
            with self._step(rule.where):
                rules.extend(self._cards(rule))
        self._report.items += len(page.rules) - 1
        for incoming, item in self._pages.steps(shelf, page.source, rules):
            with self._step(incoming.where if incoming else page.where):
                if incoming:
                    self._rule(incoming, item, shelf)
                elif item and (result := self._deduplicator.retire(item)):
                    self._report.items += 1
                    self._report.count(page.where, result)
        self._writer.commit()
        if page.digest is not None and not self._writer.dry_run:
            self._writer.journal.follow(shelf, page.source, page.digest)

    def _rule(self, incoming: Incoming, item: SourceItem | None, shelf: str) -> None:
        stored = self._writer.get(item.card) if item else None
        if stored is None and item and self._trust.unattended:
            if item.digests == digests_of(incoming.card):
                return  # The user has purged it.
            self._writer.forget(item)
        if stored is None or stored.shelf == shelf:
            self._put(incoming, stored, item)

    def _cards(self, item: FoundCard) -> Iterator[Incoming]:
        fields, unknown = self._normalise(item.fields)
        notes = [f"A card has no field {name[:40]!r}, so it is not kept." for name in unknown]
        if item.lenient:
            notes += drop_unusable(fields)
        label = fields.get("id", "")
        emptied = frozenset(
            field_name(str(name)) for name, value in item.fields.items() if _is_empty(value)
        )
        if "id" in fields and not is_id(fields["id"]):
            fields["id"] = derived_id(fields["id"])
            notes.append("It has a new id: ids are letters, digits, - and _.")
        revisions = self._revisions(item.fields.get("revisions"))
        if revisions is None and item.source:
            fields.setdefault("source", item.source)
        for part in split_to_fit(fields):
            card = self._complete(part)
            authoring.validate(card)
            if card.scope == "role":
                self._records.require_role(card.role or "", exported=revisions is not None)
            card = self._destination.with_local_links(card, to_user_cards=self._trust.is_full)
            if revisions is not None:
                label = revision_label(card)
            elif "id" not in part or not is_count(label):
                label = ""
            place = (item.where, item.source or "", label)
            yield Incoming(card, frozenset(part), revisions, *place, emptied)
        for note in notes:
            self._report.note(item.where, note)

    def _normalise(self, given: Fields) -> tuple[Fields, list[str]]:
        return normalise_fields(given, self._reading.dates, is_trusted=self._trust.is_full)

    def _revisions(self, given: object) -> list[Card] | None:
        if given is None:
            return None
        if not isinstance(given, list) or not all(isinstance(old, dict) for old in given):
            raise InvalidError("revisions: give a list of the card's earlier versions.")
        return [self._complete(self._normalise(old)[0]) for old in given]

    def _complete(self, fields: Fields) -> Card:
        """Return a card with these fields, and with defaults for those that the source left out."""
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


def _is_empty(value: object) -> bool:
    """Return True for an empty cell. None is what a reader gives for a field that it lacks."""
    return value is not None and is_blank(value)
