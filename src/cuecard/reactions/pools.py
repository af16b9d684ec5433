"""Builds an audience's personas from evidence, and keeps them until that changes."""

import hashlib
import json
import threading
import time
from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime, timedelta

from pydantic import Field

from cuecard.clock import Clock
from cuecard.reactions.evidence import Evidence, card_ids
from cuecard.reactions.gateway import Gateway, Line
from cuecard.reactions.models import MalformedError, SetupError, TooLongError
from cuecard.reactions.parallel import gather
from cuecard.reactions.questions import pool_question
from cuecard.reactions.replies import read_personas
from cuecard.schema.base import Record, Time
from cuecard.schema.reactions import PANEL_SIZE, Audience, Persona
from cuecard.storage.database import Database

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


class Pool(Record):
    audience: str
    description: str
    personas: list[Persona]
    model: str
    built_at: Time
    fingerprint: str = ""
    """Of the model, the prompt and the evidence."""
    cards: list[str] = Field(default_factory=list)
    stock: bool = False
    """The model gave no personas, so general ones stand in."""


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

    def recent(self, line: Line, audience: Audience) -> Pool | None:
        """A pool that is good enough for a trigger, whose own edit often changed the evidence."""
        pool = self.stored(line.project, audience.name)
        if pool is None or (pool.model, pool.description) != (line.name, audience.description):
            return None
        confirmed = self._confirmed.get((line.project, audience.name), pool.built_at)
        if not self._is_recent(max(confirmed, pool.built_at)):
            return None
        return pool if self._evidence.may_be_sent(line.project, pool.cards) else None

    def current(
        self, line: Line, audience: Audience, evidence: Mapping[str, str]
    ) -> tuple[Pool, bool]:
        """The pool for this evidence, and whether it was there already."""
        question = pool_question(audience.description, evidence)
        identity = f"{line.name}\n{question.system}\n{question.user}"
        blank = Pool(
            audience=audience.name,
            description=audience.description,
            personas=_filled([]),
            model=line.name,
            built_at=self._clock(),
            fingerprint=hashlib.sha256(identity.encode("utf-8", "replace")).hexdigest(),
            stock=True,
        )
        if pool := self._matching(line.project, blank):
            self._confirmed[line.project, audience.name] = self._clock()
            return pool, True
        # A build that is late runs on for the next call, and this one uses the stock personas.
        give_up = time.monotonic() + line.patience_s
        (built,) = gather([lambda: self._build(line, blank, evidence)], give_up, line.stopping)
        if isinstance(built, SetupError):
            raise built
        return built if isinstance(built, Pool) else blank, False

    def remove(self, project: str, audience: str) -> None:
        sql = "DELETE FROM pools WHERE project = ? AND audience = ?"
        self._activity.execute(sql, (project, audience))

    def _matching(self, project: str, blank: Pool) -> Pool | None:
        pool = self.stored(project, blank.audience)
        if pool is None or pool.fingerprint != blank.fingerprint:
            return None
        return None if pool.stock and not self._is_recent(pool.built_at) else pool

    def _is_recent(self, moment: datetime) -> bool:
        return self._clock() - moment < _RECENT

    def _build(self, line: Line, blank: Pool, evidence: Mapping[str, str]) -> Pool:
        with self._builds[line.project, blank.audience]:
            with self._gateway.while_open():
                if pool := self._matching(line.project, blank):
                    return pool
            try:
                personas = _filled(_invent(line, blank.description, evidence))
                cards = card_ids(list(evidence))
                pool = blank.model_copy(
                    update={"personas": personas, "cards": cards, "stock": False}
                )
            except MalformedError:
                pool = blank
            with self._gateway.while_open():
                return pool if self._keep(line.project, pool) else blank

    def _keep(self, project: str, pool: Pool) -> bool:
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


def _invent(line: Line, audience: str, evidence: Mapping[str, str]) -> list[Persona]:
    deadline = time.monotonic() + max(_BUILD_S, line.patience_s)
    try:
        reply = line.ask(pool_question(audience, evidence), deadline)
    except TooLongError:
        first = list(evidence.items())[:4]
        evidence = {label: text[: _SHORT_EVIDENCE_CHARS // len(first)] for label, text in first}
        reply = line.ask(pool_question(audience, evidence), deadline)
    return read_personas(reply, evidence)


def _filled(personas: list[Persona]) -> list[Persona]:
    stock = [Persona(name=name, description=text) for name, text in _STOCK.items()]
    return (personas + stock)[:PANEL_SIZE]
