"""Many sessions at once, and then 100,000 events."""

import json
import os
import signal
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.hooks import briefing, command, failure, prompt
from benchmarks.support import Installation, Prose, Row, installation, seconds
from cuecard.edge import lifecycle, wire

SESSIONS, TURNS = 32, 10
EVENTS, HUGE_EVENTS, EVENTS_A_SESSION = 100_000, 200, 20
DEADLINES_S = {"SessionStart": 5, "UserPromptSubmit": 3, "PreToolUse": 1}
ACTIVITY_CAP_MB, LOG_CAP_MB = 100, 2


def rows() -> Iterator[Row]:
    prose = Prose()
    with installation() as cuecard:
        cuecard.seed(prose.summaries(10_000))
        yield from at_once(cuecard)
        yield from when_stopped(cuecard, prose)
        yield from endurance(cuecard, prose)


def at_once(cuecard: Installation) -> Iterator[Row]:
    """Each session fires its hooks back to back, which no model is fast enough to do."""
    card = cuecard.run("learn", "Push to your own branch", "--on-command", "git push")["id"]
    push = {"tool_name": "Bash", "tool_input": {"command": "git push"}}
    before = cuecard.run("stats")["cues"]

    def session(seed: int) -> list[tuple[float, bool]]:
        prose, ids = Prose(seed), {"session_id": str(uuid.uuid4())}
        events = [briefing(cuecard, prose) | ids]
        for _ in range(TURNS):
            turn = ids | {"prompt_id": str(uuid.uuid4())}
            events += [prompt(cuecard, prose) | turn, cuecard.event("PreToolUse", **push) | turn]
        return [fire(event) for event in events]

    def fire(event: dict) -> tuple[float, bool]:
        printed = []
        taken = seconds(lambda: printed.append(cuecard.hook(event)))
        name = event["hook_event_name"]
        return taken / DEADLINES_S[name], name == "PreToolUse" and card not in printed[0]

    with ThreadPoolExecutor(SESSIONS) as pool:
        results = [result for batch in pool.map(session, range(SESSIONS)) for result in batch]
    label, answered = f"{SESSIONS} sessions", cuecard.run("stats")["cues"] - before
    yield Row(
        f"{label}: events not answered in time",
        len(results) - answered,
        "",
        0,
        f"of {len(results)}",
    )
    yield Row(f"{label}: exact matches missed", sum(missed for _, missed in results), "", 0)
    yield Row(f"{label}: longest wait, as a share of its deadline", max(results)[0], "", 1)


def when_stopped(cuecard: Installation, prose: Prose) -> Iterator[Row]:
    for make in (briefing, prompt, command):
        event, pid = make(cuecard, prose), cuecard.manager.pid
        os.kill(pid, signal.SIGSTOP)
        taken = seconds(cuecard.hook, event)
        os.kill(pid, signal.SIGCONT)
        name = event["hook_event_name"]
        yield Row(f"manager stopped: {name}", taken, "s", DEADLINES_S[name])


def endurance(cuecard: Installation, prose: Prose) -> Iterator[Row]:
    endpoint, memory, session = lifecycle.running(cuecard.home), [], {}
    output = failure(cuecard, prose)["error"]
    for number in range(EVENTS):
        if number % EVENTS_A_SESSION == 0:
            event, session = briefing(cuecard, prose), {"session_id": str(uuid.uuid4())}
        elif number % (EVENTS // HUGE_EVENTS) == 1:
            event = failure(cuecard, prose) | {"error": output * 34}
        else:
            event = (prompt, command, edit, edit, edit)[number % 5](cuecard, prose)
        status, _ = wire.request(
            endpoint, "POST", "/v1/hooks/claude", json.dumps(event | session).encode()
        )
        if status != 200:
            raise SystemExit(f"Event {number} got HTTP status {status}.")
        if (number + 1) % (EVENTS // 5) == 0:
            memory.append(cuecard.manager.memory_info().rss / 1e6)
    steps = ", ".join(f"{size:.0f}" for size in memory)
    yield Row(
        f"{EVENTS:,} events: memory growth after the first fifth",
        memory[-1] - memory[0],
        "MB",
        10,
        steps,
    )
    yield Row(
        f"{EVENTS:,} events: activity", megabytes(cuecard, "activity.db*"), "MB", ACTIVITY_CAP_MB
    )
    yield Row(f"{EVENTS:,} events: logs", megabytes(cuecard, "manager.log*"), "MB", LOG_CAP_MB)


def edit(cuecard: Installation, prose: Prose) -> dict:
    given = {"file_path": f"{cuecard.project}/src/{prose.name()}.py", "content": prose.words(80)}
    return cuecard.event("PostToolUse", tool_name="Write", tool_input=given, tool_response={})


def megabytes(cuecard: Installation, pattern: str) -> float:
    return sum(file.stat().st_size for file in Path(cuecard.home.root).glob(pattern)) / 1e6
