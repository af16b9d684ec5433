"""Team sync between two real managers: delay, idle cost, and a first pull of 100,000 cards."""

import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count, islice, takewhile
from statistics import median

from benchmarks.hooks import prompt
from benchmarks.support import RUNS, Installation, Prose, Row, installation
from cuecard import Client
from cuecard.app import App
from cuecard.schema.cards import Card
from tests.team.postgres import Postgres

_CARDS = 100_000
_SENDINGS = 30
_IDLE_S = 35  # Longer than the heartbeat.


def rows() -> Iterator[Row]:
    with Postgres() as postgres:
        for measure in (_delay, _first_pull):
            with installation() as ada, installation() as bo:
                for each in (ada, bo):
                    origin = ["git", "remote", "add", "origin", "git@example.org:acme/shop"]
                    subprocess.run(origin, cwd=each.project, check=True)
                yield from measure(ada, bo, postgres.url(postgres.new_database()))


def _client(cuecard: Installation) -> Client:
    return Client(cuecard.project, home=cuecard.home.root)


def _cpu(cuecard: Installation) -> float:
    return sum(cuecard.manager.cpu_times()[:2])


def _delay(ada: Installation, bo: Installation, url: str) -> Iterator[Row]:
    _client(ada).team_connect(url, "ada")
    _client(bo).team_connect(url, "bo")
    delays = []
    for number in range(_SENDINGS):
        command = f"deploy site{number}"
        start = time.perf_counter()
        card = _client(ada).learn(f"Site {number} needs a ticket", on_command=[command]).id
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        while card not in bo.hook(bo.event("PreToolUse", **call)):
            if time.perf_counter() > start + 60:
                raise SystemExit("A card never reached the teammate.")
        delays.append(time.perf_counter() - start)
    note = f"median {median(delays):.2f} s of {_SENDINGS}"
    yield Row("From learn to a teammate's hook, slowest", max(delays), "s", 2, note)
    bo.wait_until_indexed()
    before = _cpu(bo)
    time.sleep(_IDLE_S)
    used = _cpu(bo) - before
    yield Row("CPU of an idle, connected manager", 100 * used / _IDLE_S, "%", 1)


def _first_pull(ada: Installation, bo: Installation, url: str) -> Iterator[Row]:
    prose = Prose()
    _fill(ada, prose)
    start = time.perf_counter()
    sent = _client(ada).team_connect(url, "ada").pushed
    yield Row(f"First push of {sent:,} cards", time.perf_counter() - start, "s")
    ada.stop()

    bo.seed(prose.summaries(1000))
    events = (prompt(bo, prose) for _ in count())
    quiet = bo.compare(bo.hook, islice(events, RUNS))
    with ThreadPoolExecutor(1) as pool:
        start, before = time.perf_counter(), _cpu(bo)
        pulling = pool.submit(_client(bo).team_connect, url, "bo")
        while not pulling.done() and _client(bo).list(limit=1).total < 5000:
            time.sleep(0.2)
        during = islice(takewhile(lambda _: not pulling.done(), events), RUNS)
        busy = bo.compare(bo.hook, during)
        received = pulling.result().pulled
    stored = time.perf_counter() - start
    # Cards travel and are indexed in the order of their ids, so this one is the last.
    while "zzlast" not in [card.id for card in _client(bo).recall("quokka").cards]:
        time.sleep(0.2)
    found = time.perf_counter() - start
    note = f"stored after {stored:.0f} s; {_cpu(bo) - before:.0f} s of CPU with embedding"
    yield Row(f"First pull of {received:,} cards, until searchable", found, "s", 60, note)
    note = (
        f"{busy.own * 1000:.1f} ms against {quiet.own * 1000:.1f} ms when quiet;"
        f" a bare interpreter {busy.bare * 1000:.1f} ms against {quiet.bare * 1000:.1f} ms"
    )
    yield Row("Prompt during the pull", busy.own / quiet.own, "x", 2, note)


def _fill(cuecard: Installation, prose: Prose) -> None:
    cuecard.run("config", "set", "recall.model", "")
    cuecard.stop()
    with closing(App(cuecard.home)) as app:
        now, project = app.core.clock(), app.core.projects.locate(str(cuecard.project)).project
        fields = {"project": project, "created_at": now, "updated_at": now}
        texts = enumerate(prose.summaries(_CARDS - 1))
        app.core.cards.put_many(Card(id=f"card{n}", summary=text, **fields) for n, text in texts)
        app.core.cards.put(Card(id="zzlast", summary="Feed the quokka", **fields))
        app.core.recall.wait_for_keywords(600)
    cuecard.run("manager", "start")
