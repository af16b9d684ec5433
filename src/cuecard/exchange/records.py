"""Stores what an import finds besides cards: roles, consolidations, runs and projects."""

from dataclasses import dataclass

from cuecard.errors import ConflictError, InvalidError, NotFoundError, RefusedError
from cuecard.exchange.destination import Destination
from cuecard.exchange.found import FoundRecord
from cuecard.exchange.identity import derived_id, is_id
from cuecard.exchange.projects import match_projects
from cuecard.exchange.report import Report
from cuecard.exchange.stores import Stores
from cuecard.exchange.trust import Trust
from cuecard.masking import mask, mask_all
from cuecard.roles.names import role_id
from cuecard.schema.cards import role_shelf
from cuecard.schema.exchange import ExportedProjects, ExportedRun
from cuecard.schema.knowledge import Consolidation
from cuecard.schema.roles import AddRole, Role
from cuecard.schema.runs import Run


@dataclass(frozen=True)
class Records:
    stores: Stores
    destination: Destination
    trust: Trust
    report: Report
    dry_run: bool

    def take(self, record: FoundRecord) -> None:
        takers = {
            "role": self._role,
            "consolidation": self._consolidation,
            "run": self._run,
            "projects": self._projects,
        }
        if record.kind not in takers:
            raise InvalidError(f"record: {record.kind[:40]!r} is unknown. Upgrade Cuecard.")
        takers[record.kind](record)

    def _role(self, record: FoundRecord) -> None:
        """A persona that is here is never replaced."""
        self.trust.require_user_for_roles()
        given = Role.model_validate(
            {"origin": "import", "updated_at": self.stores.cards.clock()} | record.fields
        )
        name = role_id(given.id)
        persona = AddRole(id=name, persona=mask(given.persona)).persona
        known = self.stores.roles.get(name)
        if known and known.persona.split() != persona.split():
            advice = f"To replace it, use `cuecard role add {name} --persona FILE`."
            raise ConflictError(f"The role {name} has another persona here, which stays. {advice}")
        if not known and name not in self.trust.roles:
            self.report.totals.roles += 1
            origin = given.origin if self.trust.is_full else "import"
            if not self.dry_run:
                own = {"id": name, "persona": persona, "origin": origin}
                self.stores.roles.restore(given.model_copy(update=own))
        self.trust.roles.add(name)

    def _consolidation(self, record: FoundRecord) -> None:
        self.trust.require_user_for_roles()
        work = Consolidation.model_validate(record.fields)
        if work.role not in self.trust.roles and not self.stores.roles.get(work.role):
            raise NotFoundError(f"role: there is no role {work.role!r}. Add it with `role add`.")
        shelf, work_id = role_shelf(work.role), self.destination.work_id(work.id, work.role)
        known = self.stores.consolidations.get(work_id)
        if self.dry_run or (known and (known.status, work.status) != ("requested", "completed")):
            return
        links = {
            name: [self.destination.card_id(given, shelf) for given in getattr(work, name)]
            for name in ("inputs", "outputs", "skipped")
        }
        revisions = {self.destination.card_id(i, shelf): n for i, n in work.revisions.items()}
        own = {"id": work_id, "revisions": revisions, **links}
        self.stores.consolidations.put(work.model_copy(update=own))

    def _run(self, record: FoundRecord) -> None:
        """It comes with no session, for the next one to adopt."""
        workspace, runs = self.destination.workspace, self.stores.runs
        given = ExportedRun.model_validate({"project": "", "worktree": ""} | record.fields)
        project = self.destination.project_for(given.project)
        run_id = given.id if is_id(given.id) else derived_id(given.id)
        if (holder := runs.get(run_id)) and holder.project != project:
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

    def _projects(self, record: FoundRecord) -> None:
        exported = ExportedProjects.model_validate(record.fields).projects
        workspace = self.destination.workspace
        if self.trust.is_full:
            local = match_projects(self.stores.projects, workspace, exported, dry_run=self.dry_run)
            self.destination.projects.update(local)
            for other in exported:
                if local[other.id] != workspace.project:
                    reason = f"The cards of {other.name} go to that project, not to this one."
                    self.report.note(record.where, reason)
            return
        self.destination.barred.update(other.id for other in exported if not other.here)
        if self.destination.barred:
            raise RefusedError("Only the user imports other projects, from a file of their own.")
