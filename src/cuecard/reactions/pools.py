"""Builds an audience's personas from a project's evidence, and keeps them until that changes."""

import hashlib
import json
import os
import re
import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from pydantic import Field

from cuecard.cards.store import CardStore
from cuecard.clock import Clock
from cuecard.files import is_inside
from cuecard.masking import excerpt
from cuecard.projects.github import FIRST_WAIT_S, GitHub
from cuecard.projects.programs import output_of
from cuecard.reactions.changes import text_of
from cuecard.reactions.gateway import Gateway, ModelClient
from cuecard.reactions.models import MalformedError, SetupError, TooLongError, TryAgainError, gather
from cuecard.reactions.questions import pool_question, read_personas
from cuecard.schema.base import Record, Time
from cuecard.schema.cards import project_shelf
from cuecard.schema.projects import Workspace
from cuecard.schema.reactions import PANEL_SIZE, Audience, Persona
from cuecard.settings import SettingsFile
from cuecard.storage.database import Database

CARD = "card:"
_README = re.compile(r"readme(\.(md|markdown|mdx|rst|txt|adoc))?", re.I)
_DOC = re.compile(
    r"(contributing|support|faq|(docs?|documentation)/.+)\.(md|mdx|rst|txt|adoc)", re.I
)
_README_CHARS, _DOC_CHARS, _ADDED_CHARS, _CARD_CHARS = 4000, 1000, 3000, 300
_DOCS, _CARDS = 6, 10
_GIT_TIMEOUT_S = 5

_RECENT = timedelta(minutes=15)
_BUILD_S = 180
_POOLS_PER_PROJECT = 30
_SHORT_EVIDENCE_CHARS = 2000
_STOCK = {
    "Newcomer": "Meets the project for the first time and knows none of its terms.",
    "Expert": "Knows the field well, and wants exact facts without padding.",
    "Reader in a hurry": "Is in the middle of a task, skims, and needs the next step at once.",
    "Second-language reader": "Reads the language fairly well, but trips on idioms and jargon.",
    "Sceptic": "Is weighing alternatives, and distrusts claims that are vague or too good.",
}


@dataclass(frozen=True)
class Evidence:
    """Reads what a project says about its readers: README, docs, issues, cards and added files."""

    cards: CardStore
    github: GitHub
    settings: SettingsFile

    def collect(self, workspace: Workspace, added: Sequence[str]) -> dict[str, str]:
        """Return masked excerpts by label. Of the cards, only the project's own are read."""
        root = workspace.root
        found = {name: _file_start(os.path.join(root, name), _ADDED_CHARS) for name in added}
        names = sorted(_doc_candidates(workspace), key=lambda name: (name.count("/"), name))
        readme = [(name, _README_CHARS) for name in names if _README.fullmatch(name)][:1]
        docs = [(name, _DOC_CHARS) for name in names if _DOC.fullmatch(name)][:_DOCS]
        for name, limit in readme + docs:
            # A link in a cloned repository must not get a file from elsewhere sent.
            path = os.path.realpath(os.path.join(root, name))
            if name not in found and is_inside(path, root):
                found[name] = _file_start(path, limit)
        found["issues"] = "\n".join(self._issues(workspace))
        shelf = project_shelf(workspace.project)
        for card in self.cards.top_learnings(shelf, by_impact=True, limit=_CARDS):
            found[CARD + card.id] = excerpt(f"{card.summary}\n{card.detail}", _CARD_CHARS)
        return {label: text for label, text in found.items() if text}

    def may_be_sent(self, project: str, ids: Sequence[str]) -> bool:
        """Return False once one of the cards is purged, retired or moved to another scope."""
        cards = self.cards.get_many(ids).values()
        shelf = project_shelf(project)
        return sum(card.shelf == shelf and card.status == "active" for card in cards) == len(ids)

    def all_exist(self, ids: Sequence[str]) -> bool:
        return len(self.cards.revisions(ids)) == len(set(ids))

    def in_other_scopes(self, ids: Sequence[str]) -> set[str]:
        return {card.id for card in self.cards.get_many(ids).values() if card.scope != "project"}

    def _issues(self, workspace: Workspace) -> Sequence[str]:
        if not workspace.git_dir or not self.settings.get(workspace.project).briefing.github:
            return ()
        issues = self.github.open_items(workspace, FIRST_WAIT_S).get("issue")
        return issues.newest if issues else ()


def card_ids(labels: Sequence[str]) -> list[str]:
    return [label.removeprefix(CARD) for label in labels if label.startswith(CARD)]


def _file_start(path: str, limit: int) -> str:
    return excerpt(text_of(path, whole=False) or "", limit)


def _doc_candidates(workspace: Workspace) -> Iterator[str]:
    """Yield the paths in the root and the docs folders, without any that git ignores."""
    folders = ("doc", "docs", "documentation")
    if workspace.git_dir:
        command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--"]
        command += [":(glob)*", *(f":(icase){folder}/" for folder in folders)]
        yield from set((output_of(command, workspace.root, _GIT_TIMEOUT_S) or "").split("\0"))
        return
    for prefix in ("", *(f"{folder}/" for folder in folders)):
        try:
            yield from (prefix + name for name in os.listdir(os.path.join(workspace.root, prefix)))
        except OSError:
            continue


class Pool(Record):
    """The personas that a model built for one audience of a project."""

    audience: str
    description: str
    personas: list[Persona]
    model: str
    built_at: Time
    fingerprint: str = ""
    """A hash of the model, the prompt and the evidence."""
    cards: list[str] = Field(default_factory=list)
    stock: bool = False
    """True if the model gave no personas, so that general ones are used."""


class Pools:
    def __init__(
        self, activity: Database, gateway: Gateway, evidence: Evidence, clock: Clock
    ) -> None:
        self._activity = activity
        self._gateway = gateway
        self._evidence = evidence
        self._clock = clock
        self._builds: defaultdict[tuple[str, str], threading.Lock] = defaultdict(threading.Lock)
        self._confirmed: dict[tuple[str, str], datetime] = {}
        """When each pool was last found to match its evidence."""

    def stored(self, project: str, audience: str) -> Pool | None:
        sql = "SELECT body FROM pools WHERE project = ? AND audience = ?"
        body = self._activity.value(sql, (project, audience))
        return Pool.model_validate_json(body) if body else None

    def names(self, project: str) -> list[str]:
        sql = "SELECT audience FROM pools WHERE project = ? ORDER BY built_at DESC"
        return [name for (name,) in self._activity.rows(sql, (project,))]

    def recent(self, client: ModelClient, audience: Audience) -> Pool | None:
        """Return the stored pool if it matched its evidence lately.

        That is enough for a trigger, whose own edit has often just changed the evidence.
        """
        pool = self.stored(client.project, audience.name)
        if pool is None or (pool.model, pool.description) != (client.name, audience.description):
            return None
        confirmed = self._confirmed.get((client.project, audience.name), pool.built_at)
        if not self._is_recent(max(confirmed, pool.built_at)):
            return None
        return pool if self._evidence.may_be_sent(client.project, pool.cards) else None

    def current(
        self, client: ModelClient, audience: Audience, evidence: Mapping[str, str]
    ) -> tuple[Pool, bool]:
        """Return the pool for this evidence, built if need be, and whether it existed before."""
        question = pool_question(audience.description, evidence)
        identity = f"{client.name}\n{question.system}\n{question.user}"
        fallback = Pool(
            audience=audience.name,
            description=audience.description,
            personas=_padded([]),
            model=client.name,
            built_at=self._clock(),
            fingerprint=hashlib.sha256(identity.encode("utf-8", "replace")).hexdigest(),
            stock=True,
        )
        if pool := self._matching(client.project, fallback):
            self._confirmed[client.project, audience.name] = self._clock()
            return pool, True
        # A build that is late runs on for the next call, and this one uses the stock personas.
        (built,) = gather(
            [lambda: self._build(client, fallback, evidence)], client.timeout_s, client.stopping
        )
        # The readers would only repeat these failures.
        if isinstance(built, SetupError | TryAgainError):
            raise built
        return built if isinstance(built, Pool) else fallback, False

    def remove(self, project: str, audience: str) -> None:
        sql = "DELETE FROM pools WHERE project = ? AND audience = ?"
        self._activity.execute(sql, (project, audience))

    def _matching(self, project: str, fallback: Pool) -> Pool | None:
        pool = self.stored(project, fallback.audience)
        if pool is None or pool.fingerprint != fallback.fingerprint:
            return None
        return None if pool.stock and not self._is_recent(pool.built_at) else pool

    def _is_recent(self, moment: datetime) -> bool:
        return self._clock() - moment < _RECENT

    def _build(self, client: ModelClient, fallback: Pool, evidence: Mapping[str, str]) -> Pool:
        with self._builds[client.project, fallback.audience]:
            with self._gateway.while_open():
                if pool := self._matching(client.project, fallback):
                    return pool
            try:
                personas = _padded(_ask_for_personas(client, fallback.description, evidence))
                cards = card_ids(list(evidence))
                pool = fallback.model_copy(
                    update={"personas": personas, "cards": cards, "stock": False}
                )
            except MalformedError:
                pool = fallback
            with self._gateway.while_open():
                return pool if self._save(client.project, pool) else fallback

    def _save(self, project: str, pool: Pool) -> bool:
        # Inside the transaction, so that a purge comes wholly before it or wholly after.
        with self._activity.write() as connection:
            if not self._evidence.may_be_sent(project, pool.cards):
                return False
            at, cards = pool.built_at.timestamp(), json.dumps(pool.cards)
            connection.execute(
                "INSERT OR REPLACE INTO pools VALUES (?, ?, ?, ?, ?)",
                (project, pool.audience, at, cards, pool.model_dump_json()),
            )
            for name in self.names(project)[_POOLS_PER_PROJECT:]:
                self.remove(project, name)
        return True


def _ask_for_personas(
    client: ModelClient, audience: str, evidence: Mapping[str, str]
) -> list[Persona]:
    deadline = time.monotonic() + max(_BUILD_S, client.timeout_s)
    try:
        reply = client.ask(pool_question(audience, evidence), deadline)
    except TooLongError:
        first = list(evidence.items())[:4]
        evidence = {label: text[: _SHORT_EVIDENCE_CHARS // len(first)] for label, text in first}
        reply = client.ask(pool_question(audience, evidence), deadline)
    return read_personas(reply, evidence)


def _padded(personas: list[Persona]) -> list[Persona]:
    """Return the personas, filled up with stock ones to the size of a panel."""
    stock = [Persona(name=name, description=text) for name, text in _STOCK.items()]
    return (personas + stock)[:PANEL_SIZE]
