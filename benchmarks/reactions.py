"""Reactions against a local endpoint that takes 3 s a call, and the hooks that trigger them."""

import time
from collections.abc import Iterator
from statistics import median

from benchmarks.support import RUNS, Installation, Prose, Row, installation, seconds
from tests.reactions.endpoint import Endpoint, usual

CALL_S = 3
ASKS = 3


def rows() -> Iterator[Row]:
    prose = Prose()
    with installation() as cuecard, Endpoint() as endpoint:
        endpoint.reply = lambda call: (time.sleep(CALL_S), usual(call))[1]
        cuecard.seed(prose.summaries(10_000))
        (cuecard.project / "README.md").write_text(prose.words(600))
        cuecard.run("config", "set", "reactions.base_url", endpoint.url)
        cuecard.run("config", "set", "reactions.model", "mock")
        for name, bar in (("cold", 18), ("warm", 5)):
            taken = [
                seconds(ask, cuecard, prose, f"Group {n}", name == "warm") for n in range(ASKS)
            ]
            yield Row(f"`cuecard ask`, {name}", median(taken), "s", bar)

        yield edits(cuecard, prose).row("hook after a docs edit, triggers off")
        cuecard.run("config", "set", "reactions.triggers", "docs", "--project")
        cuecard.run("ask", prose.summary())
        taken = [seconds(triggered, cuecard, prose, f"warm-{n}") for n in range(ASKS)]
        yield Row("from an edit to its reaction in a hook, warm", median(taken), "s", 5)
        yield edits(cuecard, prose).row("hook after a docs edit, triggers on", 2.5)
        cuecard.run("recall", prose.words(8))
        yield Row("manager's memory", cuecard.manager.memory_info().rss / 1e6, "MB", 250)


def ask(cuecard: Installation, prose: Prose, audience: str, warm: bool) -> None:
    reaction = cuecard.run("ask", prose.summary(), "--audience", audience)
    if (reaction["warm"], len(reaction["readers"])) != (warm, 6):
        raise SystemExit(f"Not the reaction that was to be timed: {reaction}")


def edit(cuecard: Installation, prose: Prose, session: str) -> dict:
    path, text = cuecard.project / f"{prose.name()}.md", "\n\n".join(prose.summaries(20))
    path.write_text(text)
    call = {"tool_name": "Write", "tool_input": {"file_path": str(path), "content": text}}
    return cuecard.event("PostToolUse", session_id=session, tool_response={}, **call)


def edits(cuecard: Installation, prose: Prose):
    return cuecard.compare(cuecard.hook, [edit(cuecard, prose, "edits") for _ in range(RUNS)])


def triggered(cuecard: Installation, prose: Prose, session: str) -> None:
    cuecard.hook(edit(cuecard, prose, session))
    call = {"session_id": session, "tool_name": "Bash", "tool_input": {"command": "true"}}
    give_up = time.monotonic() + 60
    while "simulated audience" not in cuecard.hook(cuecard.event("PreToolUse", **call)):
        if time.monotonic() > give_up:
            raise SystemExit("No reaction reached a hook.")
        time.sleep(0.05)
