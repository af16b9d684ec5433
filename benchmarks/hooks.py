"""Hook time, memory, idle CPU and the cold briefing, at 10,000 and 100,000 cards."""

import time
from collections.abc import Iterator
from statistics import median

from benchmarks.relay import Relay
from benchmarks.support import RUNS, Installation, Prose, Row, installation, seconds
from cuecard.hosts.commands import server_words

# The daily backup may fall into it, and is counted.
IDLE_S = 60
REST_S = 40
OUTPUT_BYTES = 30_000


def rows() -> Iterator[Row]:
    yield from at_rest()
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
        cold = median(cold_briefing(cuecard, prose) for _ in range(5))
        yield Row(f"{label}: first briefing from cold", cold, "s", 1.5)


def at_rest() -> Iterator[Row]:
    """The manager of a user whose hosts use hooks and MCP, before and after an idle time."""
    prose = Prose()
    with installation() as cuecard:
        summaries = list(prose.summaries(100))
        cuecard.run("config", "set", "recall.unload_minutes", "0.2")
        cuecard.seed(summaries, synthetic_vectors=False)
        cuecard.stop()
        cuecard.hook(briefing(cuecard, prose))
        Relay(cuecard, server_words(cuecard.home)).close()
        time.sleep(2)
        require_delivery(cuecard)
        manager = cuecard.manager
        yield Row("100 cards: memory, with hooks and MCP", manager.memory_info().rss / 1e6, "MB")
        time.sleep(REST_S)
        yield Row("100 cards: memory at rest", manager.memory_info().rss / 1e6, "MB", 140)
        printed = []
        event = cuecard.event("UserPromptSubmit", prompt=summaries[1])
        taken = seconds(lambda: printed.append(cuecard.hook(event)))
        if "[seed1]" not in printed[0]:
            raise SystemExit("The first prompt after the rest did not get its card.")
        yield Row("100 cards: first prompt after the rest", taken, "s", 3)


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
