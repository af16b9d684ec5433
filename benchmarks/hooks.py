"""Hook time, memory, idle CPU and the cold briefing, at 10,000 and 100,000 cards."""

import time
from collections.abc import Iterator
from statistics import median

from benchmarks.relay import Relay
from benchmarks.support import RUNS, Installation, Prose, Row, installation, seconds
from cuecard.hosts.commands import server_words

# The daily backup may fall into it, and is counted.
IDLE_S = 60
REST_S = 45
OUTPUT_BYTES = 30_000


def rows() -> Iterator[Row]:
    with installation() as cuecard:
        cuecard.seed(Prose().summaries(100), synthetic_vectors=False)
        require_delivery(cuecard)
        Relay(cuecard, server_words(cuecard.home)).close()
        yield Row("100 cards: manager's memory", cuecard.manager.memory_info().rss / 1e6, "MB")
        yield from at_rest(cuecard, "100 cards", 140)
    yield from at_size(10_000, cue_bar=2.5, failure_bar=5, memory_bar=250)
    yield from at_size(100_000, cue_bar=4, failure_bar=7, memory_bar=350)


def at_size(size: int, cue_bar: float, failure_bar: float, memory_bar: float) -> Iterator[Row]:
    prose, label = Prose(), f"{size:,} cards"
    with installation() as cuecard:
        cuecard.seed(prose.summaries(size), synthetic_vectors=size > 10_000)
        require_delivery(cuecard)
        for name, make, bar in (
            ("prompt", prompt, cue_bar),
            ("command", command, cue_bar),
            ("failed command, 30 KB", failure, failure_bar),
            ("briefing", briefing, 2),
        ):
            events = [make(cuecard, prose) for _ in range(RUNS)]
            yield cuecard.compare(cuecard.hook, events).row(f"{label}: {name}", bar)
        # Memory is taken with the HTTP API and the MCP server loaded too.
        cuecard.run("recall", prose.words(8))
        Relay(cuecard, server_words(cuecard.home)).close()
        manager = cuecard.manager
        yield Row(f"{label}: manager's memory", manager.memory_info().rss / 1e6, "MB", memory_bar)
        time.sleep(1)
        yield Row(f"{label}: idle CPU", manager.cpu_percent(IDLE_S), "%", 1)
        yield from at_rest(cuecard, label, None)
        cold = median(cold_briefing(cuecard, prose) for _ in range(5))
        yield Row(f"{label}: first briefing from cold", cold, "s", 1.5)


def at_rest(cuecard: Installation, label: str, bar: float | None) -> Iterator[Row]:
    cuecard.run("config", "set", "recall.unload_minutes", "0.05")
    time.sleep(REST_S)
    yield Row(f"{label}: memory at rest", cuecard.manager.memory_info().rss / 1e6, "MB", bar)
    yield Row(f"{label}: first prompt after a rest", seconds(require_delivery, cuecard), "s", 3)


def require_delivery(cuecard: Installation) -> None:
    """Hooks fail open, so a broken one would look fast."""
    if "[seed0]" not in cuecard.hook(cuecard.event("UserPromptSubmit", prompt=Prose().summary())):
        raise SystemExit("The hook did not deliver a card for that card's own text.")


def cold_briefing(cuecard: Installation, prose: Prose) -> float:
    cuecard.stop()
    printed = []
    taken = seconds(lambda: printed.append(cuecard.hook(briefing(cuecard, prose))))
    if "[seed" not in printed[0]:
        raise SystemExit("The cold briefing held no card.")
    return taken


def prompt(cuecard: Installation, prose: Prose) -> dict:
    return cuecard.event("UserPromptSubmit", prompt=f"Why does {prose.words(10)}?")


def command(cuecard: Installation, prose: Prose) -> dict:
    text = f"pytest tests/test_{prose.name()}.py -k {prose.name()} -x"
    return cuecard.event("PreToolUse", tool_name="Bash", tool_input={"command": text})


def failure(cuecard: Installation, prose: Prose) -> dict:
    """No two lines are alike, which is the hard case."""
    output = "Exit code 1\n"
    while len(output) < OUTPUT_BYTES:
        place = f'"src/{prose.name()}.py", line {prose.dice.randrange(900)}, in {prose.name()}'
        output += f"  File {place}\n    {prose.name()}({prose.name()})\n"
        output += prose.dice.choice(["INFO ", "DEBUG ", "ValueError: "]) + prose.words(9) + "\n"
    call = {"tool_name": "Bash", "tool_input": {"command": f"make {prose.name()}"}}
    return cuecard.event("PostToolUseFailure", error=output, **call)


def briefing(cuecard: Installation, prose: Prose) -> dict:
    return cuecard.event("SessionStart", source="startup")
