"""`cuecard.Client`: the CLI's operations, typed, for Python programs."""

import json
import os
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, TypedDict, TypeVar, Unpack
from urllib.parse import quote, urlencode

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from cuecard.edge import lifecycle, shell_variables, wire
from cuecard.edge.endpoint import Endpoint, explicit
from cuecard.edge.home import Home
from cuecard.edge.lock import try_lock
from cuecard.errors import CuecardError, InvalidError, RefusedError, UnavailableError, from_status
from cuecard.schema.activity import DeliveryList, SessionList
from cuecard.schema.briefing import Brief, Previewed, Recollection
from cuecard.schema.capture import Review, ReviewKind
from cuecard.schema.cards import Card, CardList, Check, DerivedMatches, EditMatch, History, Learned
from cuecard.schema.console import SignInLink
from cuecard.schema.exchange import (
    DateOrder,
    Exported,
    ExportFormat,
    Imported,
    ImportProgress,
    ImportUndone,
)
from cuecard.schema.history import HistoryForgotten, HistoryResults, Scanned, ScanProgress, Survey
from cuecard.schema.knowledge import ConsolidationList, NewMemory, PlanFields, RoleKind
from cuecard.schema.manager import (
    Backup,
    CardId,
    Diagnosis,
    ManagerStatus,
    Overview,
    Setting,
    SettingList,
    Stats,
)
from cuecard.schema.projects import Project, ProjectList
from cuecard.schema.reactions import (
    Audience,
    AudienceList,
    Evaluation,
    KeyPlace,
    Persona,
    Reaction,
    ReactionList,
    Votes,
)
from cuecard.schema.roles import Binding, ConsolidationWork, Packet, RemovedRole, Role, RoleList
from cuecard.schema.runs import RunHistory, RunList, RunState
from cuecard.schema.sharing import Shared, ShareScope
from cuecard.schema.team import URL_VARIABLE, TeamStatus

Result = TypeVar("Result", bound=BaseModel)
Progress = TypeVar("Progress", ImportProgress, ScanProgress)
StrPath = str | os.PathLike[str]
PlanLike = PlanFields | Mapping[str, Any]

_RUN_GH = ("/v1/brief", "/v1/preview", "/v1/ask")
_TIMEOUT_S = 600
_STATUS_TIMEOUT_S = 5
_EXCHANGE_TIMEOUT_S = 24 * 3600
_WATCH_EVERY_S = 0.25
_FAILURES_TO_GIVE_UP = 5
_RESTORE_TRIES = 5


class LearningFields(TypedDict, total=False):
    """The fields that `learn` and `edit` both take. None counts as left out."""

    detail: str | None
    type: str | None
    impact: float | None
    tags: Sequence[str] | None
    scope: str | None
    on_command: Sequence[str] | None
    on_file: Sequence[str] | None
    on_error: Sequence[str] | None
    on_edit: Sequence[EditMatch | Mapping[str, object]] | None
    always: bool | None
    checks: Sequence[Check | Mapping[str, str]] | None
    guard: bool | None
    as_typed: bool | None
    expires_at: datetime | str | None


class Client:
    """Talks to the manager, and starts it when needed. Failures raise `CuecardError`."""

    def __init__(
        self,
        cwd: StrPath | None = None,
        *,
        home: StrPath | None = None,
        session: str | None = None,
        as_agent: bool = False,
    ) -> None:
        """Make a client for the project at `cwd`. With `as_agent`, the rules for agents apply."""
        self.home = Home(home)
        self.session = session
        self._cwd = cwd
        self._as_agent = as_agent

    @property
    def cwd(self) -> str:
        try:
            return os.path.abspath(self._cwd or os.getcwd())
        except FileNotFoundError:
            raise InvalidError("The working directory is gone. Change to another.") from None

    # Cards

    def learn(
        self,
        summary: str,
        *,
        supersedes: str | None = None,
        said: str | None = None,
        **fields: Unpack[LearningFields],
    ) -> Learned:
        """Save a learning. An agent gives `said`, the user's own sentence from this turn."""
        body = {"summary": summary, "supersedes": supersedes, "said": said, **fields}
        return self._call(Learned, "POST", "/v1/cards", body)

    def recall(self, query: str, *, limit: int = 10) -> Recollection:
        return self._call(Recollection, "POST", "/v1/recall", {"query": query, "limit": limit})

    def list(
        self,
        *,
        kind: str | None = None,
        status: str = "active",
        role: str | None = None,
        origin: str | None = None,
        tags: Sequence[str] = (),
        rules: bool = False,
        limit: int = 50,
        offset: int = 0,
    ) -> CardList:
        """List the project's and the user's cards, or a role's. `status` may also be `all`."""
        filters = {"kind": kind, "status": status, "role": role, "limit": limit, "offset": offset}
        filters |= {"origin": origin, "tags": "\n".join(tags) or None, "rules": rules or None}
        return self._call(CardList, "GET", "/v1/card-list", None, **filters)

    def card_id(self, start: str) -> str:
        """Return the id of the one card here whose id starts so, or else what was given."""
        return self._call(CardId, "GET", "/v1/card-id", start=start).id

    def show(self, card_id: str) -> Card:
        return self._call(Card, "GET", f"/v1/cards/{_segment(card_id)}")

    def history(self, card_id: str) -> History:
        return self._call(History, "GET", f"/v1/cards/{_segment(card_id)}/history")

    def derived_matches(self, card_id: str) -> DerivedMatches:
        """List the matches that a learning without written ones gets from its text."""
        return self._call(DerivedMatches, "GET", f"/v1/cards/{_segment(card_id)}/derived-matches")

    def edit(
        self,
        card_id: str,
        *,
        summary: str | None = None,
        status: str | None = None,
        feedback: Literal["helpful", "unhelpful"] | None = None,
        revision: int | None = None,
        **fields: Unpack[LearningFields],
    ) -> Card:
        body = {"summary": summary, "status": status, "feedback": feedback, "revision": revision}
        return self._call(Card, "PATCH", f"/v1/cards/{_segment(card_id)}", {**body, **fields})

    def forget(self, card_id: str, *, purge: bool = False) -> Card:
        return self._call(Card, "DELETE", f"/v1/cards/{_segment(card_id)}", purge=purge)

    # Review

    def review(self, *, kind: ReviewKind | None = None, limit: int = 200) -> Review:
        return self._call(Review, "GET", "/v1/review", kind=kind, limit=limit)

    def accept(
        self, card_id: str, *, summary: str | None = None, revision: int | None = None
    ) -> Card:
        """Make a draft active, or say that a doubted card still holds; `summary` rewords it."""
        edit = None if summary is None else {"summary": summary}
        body = {"action": "accept", "edit": edit, "revision": revision}
        return self._call(Card, "POST", f"/v1/review/{_segment(card_id)}", body)

    def retire(self, card_id: str, *, revision: int | None = None) -> Card:
        body = {"action": "retire", "revision": revision}
        return self._call(Card, "POST", f"/v1/review/{_segment(card_id)}", body)

    # Briefings and deliveries

    def brief(self, query: str = "", *, verbose: bool = False) -> Brief:
        return self._call(Brief, "POST", "/v1/brief", {"query": query, "verbose": verbose})

    def preview(
        self,
        *,
        prompt: str | None = None,
        command: str | None = None,
        file: str | None = None,
        adds: str | None = None,
        error: str | None = None,
        role: str | None = None,
    ) -> Previewed:
        """Return what a cue would deliver or, with no cue, the briefing of a new session."""
        body = {"prompt": prompt, "command": command, "file": file, "error": error, "role": role}
        return self._call(Previewed, "POST", "/v1/preview", body | {"adds": adds})

    def why(
        self, *, session: str | None = None, limit: int = 20, card: str | None = None
    ) -> DeliveryList:
        return self._call(DeliveryList, "GET", "/v1/deliveries", of=session, limit=limit, card=card)

    def sessions(self, *, limit: int = 100) -> SessionList:
        return self._call(SessionList, "GET", "/v1/sessions", limit=limit)

    def overview(self) -> Overview:
        """Return what `cuecard status` shows."""
        return self._call(Overview, "GET", "/v1/overview")

    def stats(self) -> Stats:
        return self._call(Stats, "GET", "/v1/stats")

    # Runs. These act for the client's `session`; with none, on the worktree's only open run.

    def run_start(self, task: str, *, objective: str = "") -> RunState:
        return self._call(RunState, "POST", "/v1/runs", {"task": task, "objective": objective})

    def run_checkpoint(
        self,
        message: str,
        *,
        phase: str | None = None,
        next: str = "",
        progress: str = "",
        run_id: str | None = None,
    ) -> RunState:
        body = {"message": message, "phase": phase, "next": next, "progress": progress}
        return self._call(RunState, "POST", "/v1/runs/checkpoint", body | {"id": run_id})

    def run_status(self, run_id: str | None = None) -> RunState:
        return self._run_action("status", run_id, False)

    def run_adopt(self, run_id: str, *, force: bool = False) -> RunState:
        return self._run_action("adopt", run_id, force)

    def run_finish(self, run_id: str | None = None, *, force: bool = False) -> RunState:
        return self._run_action("finish", run_id, force)

    def run_abandon(self, run_id: str | None = None, *, force: bool = False) -> RunState:
        return self._run_action("abandon", run_id, force)

    def run_list(self, *, limit: int = 50) -> RunList:
        return self._call(RunList, "GET", "/v1/runs", limit=limit)

    def run_history(self, run_id: str) -> RunHistory:
        return self._call(RunHistory, "GET", f"/v1/runs/{_segment(run_id)}")

    # Roles

    def roles(self) -> RoleList:
        return self._call(RoleList, "GET", "/v1/roles")

    def role_show(self, role: str) -> Role:
        return self._call(Role, "GET", f"/v1/roles/{_segment(role)}")

    def role_add(self, role: str, persona: str) -> Role:
        return self._call(Role, "POST", "/v1/roles", {"id": role, "persona": persona})

    def role_edit(
        self,
        role: str,
        persona: str | None = None,
        *,
        proposal: Literal["accept", "reject"] | None = None,
        revision: int | None = None,
    ) -> Role:
        """Give a new persona, or decide on the one that an agent has proposed."""
        body = {"persona": persona, "proposal": proposal, "revision": revision}
        return self._call(Role, "PATCH", f"/v1/roles/{_segment(role)}", body)

    def role_remove(self, role: str, *, purge: bool = False) -> RemovedRole:
        return self._call(RemovedRole, "DELETE", f"/v1/roles/{_segment(role)}", purge=purge)

    def bind(self, session: str, role: str) -> Binding:
        return self._call(Binding, "POST", "/v1/bindings", {"session": session, "role": role})

    def binding(self, session: str) -> Binding:
        return self._call(Binding, "GET", _binding_path(session))

    def unbind(self, session: str) -> Binding:
        return self._call(Binding, "DELETE", _binding_path(session))

    def deliver(self, role: str, message: str) -> Packet:
        path = f"/v1/roles/{_segment(role)}/messages"
        return self._call(Packet, "POST", path, {"message": message})

    # A role's memories, plans and skills

    def knowledge_add(
        self,
        role: str,
        kind: RoleKind,
        *,
        title: str,
        focus: str,
        keywords: Sequence[str],
        content: str = "",
        source: str | None = None,
        plan: PlanLike | None = None,
    ) -> Card:
        """Add a memory, a plan or a skill to a role."""
        body = {"kind": kind, "title": title, "focus": focus, "keywords": keywords}
        rest = {"content": content, "source": source, "plan": _plan_fields(plan)}
        return self._call(Card, "POST", f"/v1/roles/{_segment(role)}/cards", {**body, **rest})

    def knowledge_edit(
        self,
        card_id: str,
        *,
        title: str | None = None,
        focus: str | None = None,
        keywords: Sequence[str] | None = None,
        content: str | None = None,
        plan: PlanLike | None = None,
        revision: int | None = None,
    ) -> Card:
        body = {"title": title, "focus": focus, "keywords": keywords, "content": content}
        rest = {"plan": _plan_fields(plan), "revision": revision}
        return self._call(Card, "PATCH", f"/v1/role-cards/{_segment(card_id)}", {**body, **rest})

    def memory_reopen(self, card_id: str) -> Card:
        return self._call(Card, "POST", f"/v1/role-cards/{_segment(card_id)}/reopen")

    def memory_consolidations(self, role: str) -> ConsolidationList:
        return self._call(ConsolidationList, "GET", f"/v1/roles/{_segment(role)}/consolidations")

    def memory_consolidate(self, role: str, *, force: bool = False) -> ConsolidationWork:
        path = f"/v1/roles/{_segment(role)}/consolidations"
        return self._call(ConsolidationWork, "POST", path, force=force)

    def memory_complete(
        self, work_id: str, memories: Sequence[NewMemory | Mapping[str, Any]]
    ) -> ConsolidationWork:
        path = f"/v1/consolidations/{_segment(work_id)}/result"
        return self._call(ConsolidationWork, "POST", path, {"memories": memories})

    # Reactions

    def ask(
        self, artifact: str, *, audience: str = "", goal: str = "", versus: str | None = None
    ) -> Reaction:
        body = {"artifact": artifact, "audience": audience, "goal": goal, "versus": versus}
        return self._call(Reaction, "POST", "/v1/ask", body)

    def reactions(self, *, limit: int = 50) -> ReactionList:
        return self._call(ReactionList, "GET", "/v1/reactions", limit=limit)

    def audience_list(self) -> AudienceList:
        return self._call(AudienceList, "GET", "/v1/audiences")

    def audience_show(self, name: str) -> Audience:
        return self._call(Audience, "GET", "/v1/audience", name=name)

    def audience_edit(
        self,
        name: str,
        *,
        description: str | None = None,
        files: Sequence[str] | None = None,
        personas: Sequence[Persona] | None = None,
    ) -> Audience:
        """Create or change an audience.

        A list replaces the whole list. With `personas=[]` the model builds them again.
        """
        body = {"name": name, "description": description, "files": files, "personas": personas}
        return self._call(Audience, "PATCH", "/v1/audience", body)

    def audience_build(self, name: str) -> Audience:
        return self._call(Audience, "POST", "/v1/audience/build", {"name": name})

    def audience_remove(self, name: str) -> AudienceList:
        return self._call(AudienceList, "DELETE", "/v1/audience", name=name)

    def audience_eval(
        self,
        path: StrPath,
        *,
        limit: int | None = None,
        progress: Callable[[int, int], object] | None = None,
    ) -> Evaluation:
        """Score the model on a file of labelled pairs.

        Each pair costs twelve model calls. `progress` gets the pairs done and their total.
        """
        from cuecard.reactions.scoring import evaluate, read_pairs

        pairs = read_pairs(Path(self.cwd, path))[:limit]
        votes: list[Votes] = []
        for pair in pairs:
            votes.append(self._call(Votes, "POST", "/v1/reactions/judge", pair.model_dump()))
            if len(votes) == _FAILURES_TO_GIVE_UP and all(vote.error for vote in votes):
                raise UnavailableError(
                    f"The model judged none of the first pairs. {votes[0].error}"
                )
            if progress:
                progress(len(votes), len(pairs))
        return evaluate(pairs, votes)

    def save_key(self, provider: str, key: str, *, base_url: str = "") -> KeyPlace:
        """Store a model key for the server at `base_url`, or else for the provider's own."""
        body = {"provider": provider, "key": key, "base_url": base_url}
        return self._call(KeyPlace, "PUT", "/v1/reactions/key", body)

    def forget_keys(self) -> KeyPlace:
        return self._call(KeyPlace, "DELETE", "/v1/reactions/key")

    # Import and export. A relative path starts at the client's `cwd`.

    def import_from(
        self,
        path: StrPath,
        *,
        format: str | None = None,
        dry_run: bool = False,
        dates: DateOrder | None = None,
        source_project: str | None = None,
        on_progress: Callable[[ImportProgress], object] | None = None,
    ) -> Imported:
        """Import cards from a file or a folder.

        `on_progress` is called from another thread. Ctrl-C stops the manager's work too.
        """
        body = {"path": self._absolute(path), "format": format, "dry_run": dry_run}
        body |= {"dates": dates, "source_project": source_project}
        reply = self._send_watched("/v1/imports", body, ImportProgress, on_progress)
        return Imported.model_validate_json(reply)

    def undo_import(self, path: StrPath | None = None, *, dry_run: bool = False) -> ImportUndone:
        """Take back this project's last import, or its last import of `path`."""
        body = {"path": path and self._absolute(path), "dry_run": dry_run}
        reply = self._send(
            self._endpoint(), "POST", "/v1/imports/undo", body, timeout=_EXCHANGE_TIMEOUT_S
        )
        return ImportUndone.model_validate_json(reply)

    def export_to(
        self, path: StrPath, *, format: ExportFormat | None = None, all: bool = False
    ) -> Exported:
        """Export cards. Without `format`, a folder gets Markdown and a file JSON Lines."""
        body = {"path": self._absolute(path), "format": format, "all": all}
        reply = self._send(
            self._endpoint(), "POST", "/v1/exports", body, timeout=_EXCHANGE_TIMEOUT_S
        )
        return Exported.model_validate_json(reply)

    # History

    def history_survey(self, *, all: bool = False, also: Sequence[StrPath] = ()) -> Survey:
        """Count the past sessions that `history_scan` would read."""
        return self._call(Survey, "POST", "/v1/history/survey", self._scan_request(all, also))

    def history_scan(
        self,
        *,
        all: bool = False,
        also: Sequence[StrPath] = (),
        on_progress: Callable[[ScanProgress], object] | None = None,
    ) -> Scanned:
        """Read the hosts' transcripts of this project, or of all. Later sessions then join too.

        `also` names folders that are gone and belonged to this project. `on_progress` is called
        from another thread.
        """
        body = self._scan_request(all, also)
        reply = self._send_watched("/v1/history/scans", body, ScanProgress, on_progress)
        return Scanned.model_validate_json(reply)

    def history_search(self, query: str = "", *, file: str = "", limit: int = 5) -> HistoryResults:
        body = {"query": query, "file": file, "limit": limit}
        return self._call(HistoryResults, "POST", "/v1/history/search", body)

    def history_forget(self, *, all: bool = False) -> HistoryForgotten:
        return self._call(HistoryForgotten, "DELETE", "/v1/history", all=all)

    # Sharing through a folder

    def share(
        self, folder: StrPath | None = None, *, scope: ShareScope = "project", dry_run: bool = False
    ) -> Shared:
        """Keep a folder of Markdown cards in step with the store, and agree to those in it."""
        body = {"folder": None if folder is None else self._absolute(folder), "scope": scope}
        reply = self._send(
            self._endpoint(),
            "POST",
            "/v1/share",
            body | {"dry_run": dry_run},
            timeout=_EXCHANGE_TIMEOUT_S,
        )
        return Shared.model_validate_json(reply)

    def stop_sharing(self, *, scope: ShareScope = "project") -> Shared:
        """Stop keeping the folder in step. Its files and the stored cards stay."""
        return self._call(Shared, "DELETE", "/v1/share", scope=scope)

    # Teams

    def team_connect(self, url: str, author: str, *, project: str | None = None) -> TeamStatus:
        body = {"url": url, "author": author, "project": project}
        return self._call(TeamStatus, "POST", "/v1/team/connect", body)

    def team_sync(self) -> TeamStatus:
        """Exchange cards with the team now, and wait until that is done."""
        # The manager may have been started without the variable.
        body = {"url": os.environ.get(URL_VARIABLE, "").strip() or None}
        return self._call(TeamStatus, "POST", "/v1/team/sync", body)

    def team_status(self) -> TeamStatus:
        return self._call(TeamStatus, "GET", "/v1/team")

    def team_disconnect(self) -> TeamStatus:
        return self._call(TeamStatus, "DELETE", "/v1/team")

    def team_share(self, role: str, *, replace_persona: bool = False) -> TeamStatus:
        body = {"role": role, "replace_persona": replace_persona}
        return self._call(TeamStatus, "POST", "/v1/team/roles", body)

    def team_unshare(self, role: str) -> TeamStatus:
        return self._call(TeamStatus, "DELETE", f"/v1/team/roles/{_segment(role)}")

    # Projects

    def project_show(self) -> Project:
        return self._call(Project, "GET", "/v1/project")

    def project_list(self) -> ProjectList:
        return self._call(ProjectList, "GET", "/v1/projects")

    def project_link(self, target: str | None) -> Project:
        """Make this checkout part of the project `target` or, with None, of a new, empty one."""
        return self._call(Project, "POST", "/v1/project/link", {"target": target})

    def project_forget(self) -> Project:
        return self._call(Project, "DELETE", "/v1/project")

    def pause(self, *, all: bool = False) -> Project:
        return self._call(Project, "POST", "/v1/project/pause", {"paused": True, "all": all})

    def resume(self, *, all: bool = False) -> Project:
        return self._call(Project, "POST", "/v1/project/pause", {"paused": False, "all": all})

    # The manager, settings and backups

    def manager_start(self) -> ManagerStatus:
        return self._call(ManagerStatus, "GET", "/v1/manager")

    def manager_status(self) -> ManagerStatus:
        """Return the manager's state, without starting it."""
        try:
            named = explicit(self.home)
        except ValueError as error:
            raise InvalidError(str(error)) from None
        endpoint = named or lifecycle.running(self.home)
        if endpoint is None:
            return ManagerStatus(running=False, home=self.home.root)
        try:
            reply = self._send(endpoint, "GET", "/v1/manager", timeout=_STATUS_TIMEOUT_S)
        except UnavailableError:
            return ManagerStatus(
                running=not named,
                pid=endpoint.pid or None,
                version=endpoint.version or None,
                socket=endpoint.socket or None,
                home=self.home.root,
            )
        return ManagerStatus.model_validate_json(reply)

    def manager_stop(self) -> ManagerStatus:
        try:
            lifecycle.stop(self.home, grace_s=_STATUS_TIMEOUT_S)
        except lifecycle.NoManagerError as error:
            raise UnavailableError(str(error)) from None
        return ManagerStatus(running=False, home=self.home.root)

    def diagnose(self) -> Diagnosis:
        return self._call(Diagnosis, "GET", "/v1/diagnosis")

    def config_get(self, key: str) -> Setting:
        return self._call(Setting, "GET", f"/v1/settings/{_segment(key)}")

    def config_set(self, key: str, value: Any, *, project: bool = False) -> Setting:
        body = {"value": value, "project": project}
        return self._call(Setting, "PUT", f"/v1/settings/{_segment(key)}", body)

    def config_unset(self, key: str, *, project: bool = False) -> Setting:
        return self._call(Setting, "DELETE", f"/v1/settings/{_segment(key)}", project=project)

    def config_list(self) -> SettingList:
        return self._call(SettingList, "GET", "/v1/settings")

    def backup(self, path: StrPath | None = None) -> Backup:
        target = os.path.join(self.cwd, path) if path else None
        return self._call(Backup, "POST", "/v1/backups", path=target)

    def restore(self, path: StrPath) -> Backup:
        """Replace the store with a backup.

        It needs no manager, since a damaged or newer store may be why none starts.
        """
        from cuecard.storage.restore import check_backup, restore_store

        if self._as_agent:
            raise RefusedError("Only the user may restore a backup. Ask them to do it.")
        source = Path(self.cwd, path)
        cards = check_backup(source)
        self.home.create()
        # A hook may start a new manager between the stop and the lock.
        for _ in range(_RESTORE_TRIES):
            self.manager_stop()
            if (lock := try_lock(self.home.lock)) is not None:
                try:
                    os.ftruncate(lock, 0)
                    restore_store(self.home, source)
                finally:
                    os.close(lock)
                return Backup(path=str(source), cards=cards)
        raise UnavailableError("Hooks keep starting the manager. Close your agents and try again.")

    # The console

    def ui(self) -> SignInLink:
        """Return a link that signs one browser in to the console, starting on this project."""
        return self._call(SignInLink, "POST", "/v1/console/links")

    # Requests

    def _call(
        self,
        result: type[Result],
        method: str,
        path: str,
        body: Mapping[str, Any] | None = None,
        /,
        **query: Any,
    ) -> Result:
        """Send one request and parse its reply. None is left out of `body` and `query`."""
        return result.model_validate_json(self._send(self._endpoint(), method, path, body, query))

    def _endpoint(self) -> Endpoint:
        try:
            return lifecycle.ensure(self.home)
        except lifecycle.NoManagerError as error:
            raise UnavailableError(str(error)) from None

    def _send(
        self,
        endpoint: Endpoint,
        method: str,
        path: str,
        body: Mapping[str, Any] | None = None,
        query: Mapping[str, Any] | None = None,
        timeout: float = _TIMEOUT_S,
    ) -> bytes:
        parameters = _given({"cwd": self.cwd, "session": self.session, **(query or {})})
        target = f"{path}?{urlencode(parameters, doseq=True, errors='replace')}"
        data = b"" if body is None else json.dumps(_given(body), default=_encoded).encode()
        headers = {"X-Cuecard-Origin": "agent" if self._as_agent else "user"}
        if path in _RUN_GH and not os.environ.get("CUECARD_URL"):
            headers[shell_variables.HEADER] = shell_variables.pack(os.environ.get)
        try:
            status, reply = wire.request(endpoint, method, target, data, headers, timeout)
        except OSError:
            raise UnavailableError(
                "The manager did not answer, so the command may not have been carried out."
                " Run it again."
            ) from None
        if status >= 400:
            raise from_status(status, _error_message(status, reply))
        return reply

    def _run_action(self, action: str, run_id: str | None, force: bool) -> RunState:
        body = {"action": action, "id": run_id, "force": force}
        return self._call(RunState, "POST", "/v1/runs/action", body)

    def _absolute(self, path: StrPath) -> str:
        return os.path.join(self.cwd, os.path.expanduser(path))

    def _scan_request(self, all: bool, also: Sequence[StrPath]) -> dict[str, Any]:
        from cuecard.hosts.history import host_folders

        folders = [os.path.normpath(self._absolute(folder)) for folder in also]
        return {"folders": host_folders(os.environ), "all": all, "also": folders}

    def _send_watched(
        self,
        path: str,
        body: Mapping[str, Any],
        progress: type[Progress],
        on_progress: Callable[[Progress], object] | None,
    ) -> bytes:
        """Post long work under a ticket, report its progress, and stop it on Ctrl-C."""
        endpoint, ticket, done = self._endpoint(), os.urandom(8).hex(), threading.Event()

        def watch(report: Callable[[Progress], object]) -> None:
            with suppress(CuecardError):
                while not done.wait(_WATCH_EVERY_S):
                    reply = self._send(endpoint, "GET", f"{path}/{ticket}")
                    if (now := progress.model_validate_json(reply)).running:
                        report(now)

        if on_progress:
            threading.Thread(target=watch, args=[on_progress], daemon=True).start()
        try:
            ticketed = {**body, "ticket": ticket}
            return self._send(endpoint, "POST", path, ticketed, timeout=_EXCHANGE_TIMEOUT_S)
        except KeyboardInterrupt:
            with suppress(CuecardError):
                self._send(endpoint, "DELETE", f"{path}/{ticket}", timeout=5)
            raise
        finally:
            done.set()


# 0.1.0 built `Client` from classes of these names, and programs may import them.
CardCalls = ConsoleCalls = ContextCalls = ExchangeCalls = KnowledgeCalls = ProjectCalls = Client
ReactionCalls = ReviewCalls = RoleCalls = RunCalls = ServiceCalls = TeamCalls = Client


def _segment(name: str) -> str:
    """Return a name quoted as one segment of a path."""
    if not name or "/" in name:
        raise InvalidError(f"{name[:80]!r} is not a valid id or name. Check its spelling.")
    return quote(name, safe="", errors="replace")


def _given(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _encoded(value: Any) -> Any:
    return to_jsonable_python(value, exclude_none=True)


def _error_message(status: int, reply: bytes) -> str:
    try:
        return str(json.loads(reply)["error"])
    except (ValueError, KeyError, TypeError):
        return f"The manager answered with HTTP status {status}. Run `cuecard doctor`."


def _binding_path(session: str) -> str:
    return f"/v1/bindings/{quote(session, safe='', errors='replace')}"


def _plan_fields(plan: PlanLike | None) -> Mapping[str, Any] | None:
    return plan.model_dump(exclude_unset=True) if isinstance(plan, PlanFields) else plan
