"""Scanning 400 MB of transcripts, searching them, hooks meanwhile, and ten times as many.

The transcripts are generated, unless HISTORY_TRANSCRIPTS names a folder that has one folder of
Claude Code transcripts for each project. A `questions.json` there, a list of objects with
`project`, `session` and `question`, is scored too. `HISTORY_TIMES=0` leaves out the larger scan.
"""

import json
import os
import re
import subprocess
import time
import uuid
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count, islice, takewhile
from pathlib import Path
from statistics import median
from unittest import mock

from benchmarks.hooks import prompt, require_delivery
from benchmarks.support import RUNS, Installation, Prose, Row, installation, seconds
from cuecard import Client
from cuecard.schema.history import Scanned
from tests.support.transcripts import PastSession

SOURCE = os.environ.get("HISTORY_TRANSCRIPTS")
TIMES = int(os.environ.get("HISTORY_TIMES", "10"))
SESSIONS, TURNS, CALLS = 340, 8, 12

_CWD = re.compile(rb'"cwd": ?"([^"]+)"')
_YEAR = re.compile(rb'(?<="timestamp":")\d{4}|(?<="timestamp": ")\d{4}')


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    added_megabytes: float
    sessions: int


def rows() -> Iterator[Row]:
    with _with_transcripts(copies=1) as (cuecard, client):
        size = _megabytes((cuecard.root / ".claude" / "projects").rglob("*.jsonl"))
        once = _scan(cuecard, client)
        name = f"Scan {once.sessions} sessions, {size:.0f} MB"
        yield Row(name, once.cpu, "CPU s", 25, f"{once.wall:.0f} s by the clock")
        yield Row("Manager's added memory during it", once.added_megabytes, "MB", 100)
        yield Row("Store", _megabytes(Path(cuecard.home.root).glob("*.db*")), "MB", 50)
        yield Row("Second scan, with nothing new", _scan(cuecard, client).cpu, "CPU s")
        yield from _searches(cuecard, bar=100)
        client.history_forget(all=True)
        yield _hooks_meanwhile(cuecard, client)
    if TIMES:
        with _with_transcripts(copies=TIMES) as (cuecard, client):
            more = _scan(cuecard, client)
            note = f"{more.cpu:.0f} CPU s, {more.added_megabytes:.0f} MB added"
            yield Row(
                f"Scan {more.sessions:,} sessions", more.cpu / once.cpu, "x", TIMES * 1.2, note
            )
            yield from islice(_searches(cuecard, bar=None), 1)


@contextmanager
def _with_transcripts(copies: int) -> Iterator[tuple[Installation, Client]]:
    with installation() as cuecard, mock.patch.dict(os.environ, cuecard.env, clear=True):
        for copy in range(copies):
            (_copy if SOURCE else _generate)(cuecard, copy)
        cuecard.seed(Prose().summaries(20), synthetic_vectors=False)
        require_delivery(cuecard)
        client = Client(cuecard.project)
        client.recall("Load the HTTP API")
        yield cuecard, client


def _copy(cuecard: Installation, copy: int) -> None:
    """Move each transcript into a repository here. A further copy gets another id and year."""
    for path in Path(SOURCE).glob("*/*.jsonl"):
        project = cuecard.root / path.parent.name
        if not project.exists():
            subprocess.run(["git", "init", "-q", project], check=True, env=cuecard.env)
        data, name = path.read_bytes(), str(uuid.uuid4()) if copy else path.stem
        if cwd := _CWD.search(data):
            data = data.replace(cwd[1], os.fsencode(project))
        if copy:
            data = _YEAR.sub(lambda year: b"%d" % (int(year[0]) - copy), data)
        folder = cuecard.root / ".claude" / "projects" / project.name
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{name}.jsonl").write_bytes(data)


def _generate(cuecard: Installation, copy: int) -> None:
    prose = Prose(copy)
    for number in range(SESSIONS):
        session = PastSession(cuecard.root, cuecard.project, days_ago=1 + number / 10)
        for _ in range(TURNS):
            session.prompt(f"Why does {prose.words(30)}?")
            for _ in range(CALLS // 3):
                path, text = f"src/{prose.name()}.py", prose.words(2200)
                session.tool("Read", {"file_path": path}, text, {"file": {"content": text}})
                session.write(path, prose.words(300)).say(prose.words(20))
                failed = prose.dice.random() < 0.1
                ending = f"ValueError: {prose.words(6)}\n1 failed" if failed else "9 passed"
                session.shell(f"pytest -k {prose.name()}", f"{prose.words(250)}\n{ending}", failed)
            session.say(prose.words(200))


def _scan(cuecard: Installation, client: Client) -> Cost:
    manager = cuecard.manager
    usual = peak = manager.memory_info().rss
    started, cpu = time.perf_counter(), sum(manager.cpu_times()[:4])
    with _scanning(client) as running:
        while not running.done():
            peak = max(peak, manager.memory_info().rss)
            time.sleep(0.05)
    wall, cpu = time.perf_counter() - started, sum(manager.cpu_times()[:4]) - cpu
    return Cost(wall, cpu, (peak - usual) / 1e6, running.result().sessions)


@contextmanager
def _scanning(client: Client) -> Iterator[Future[Scanned]]:
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(client.history_scan, all=True)
        yield running
    if not (running.result().turns or running.result().unchanged):
        raise SystemExit("The scan read nothing.")


def _searches(cuecard: Installation, bar: float | None) -> Iterator[Row]:
    path = Path(SOURCE or cuecard.root) / "questions.json"
    if path.exists():
        questions = json.loads(path.read_text(encoding="utf-8"))
    else:
        prose = Prose(1)
        names = [each.parent.name for each in Path(SOURCE).glob("*/*.jsonl")] if SOURCE else []
        questions = [
            {"project": prose.dice.choice(names or ["project"]), "question": prose.words(10)}
            for _ in range(RUNS)
        ]
    times, found = [], []

    def ask(project: str, question: str) -> None:
        results = Client(cuecard.root / project).history_search(question).results
        found.append([turn.session for turn in results[:3]])

    for each in questions:
        times.append(seconds(ask, each["project"], each["question"]) * 1000)
    if not any(found):
        raise SystemExit("No search found anything.")
    yield Row("Search, median", median(times), "ms", bar, f"slowest {max(times):.0f} ms")
    if path.exists():
        misses = sum(each["session"] not in top for each, top in zip(questions, found, strict=True))
        name = f"Of {len(questions)} questions, session not in the top three"
        yield Row(name, misses, bar=len(questions) // 5)


def _hooks_meanwhile(cuecard: Installation, client: Client) -> Row:
    prose = Prose()
    events = (prompt(cuecard, prose) for _ in count())
    quiet = cuecard.compare(cuecard.hook, islice(events, RUNS))
    with _scanning(client) as running:
        meanwhile = takewhile(lambda _: not running.done(), islice(events, 5 * RUNS))
        busy = cuecard.compare(cuecard.hook, meanwhile)
    note = f"{busy.own * 1000:.1f} ms against {quiet.own * 1000:.1f} ms when quiet"
    return Row("Prompt during a scan", busy.own / quiet.own, "x", 2, note)


def _megabytes(paths: Iterator[Path]) -> float:
    return sum(path.stat().st_size for path in paths) / 1e6
