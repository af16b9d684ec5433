"""The time of an edit's hook among 2,000 edit matches, and among cards that have none."""

import json
from collections.abc import Iterator

from benchmarks.support import RUNS, Installation, Prose, Row, installation

MATCHES = 2000
LINES = 40
BAR = 2.5


def rows() -> Iterator[Row]:
    prose = Prose()
    names = [f"{prose.name()}_{number}" for number in range(MATCHES)]
    written = [
        {"summary": prose.summary(), "on_edit": [edit_match(number, name)]}
        for number, name in enumerate(names)
    ]
    bare = [{"summary": f"Never call `{name}()`. {prose.summary()}"} for name in names]
    for label, cards in (("2,000 edit matches", written), ("2,000 cards to derive from", bare)):
        with installation() as cuecard:
            load(cuecard, cards)
            # Only the newest cards get derived matches.
            calls = [f"{name}(1)" for name in names[-4 * RUNS :: 4]]
            require_delivery(cuecard, edit(cuecard, prose, calls[0]))
            for name, lines in (("none fires", [""] * RUNS), ("one fires", calls)):
                events = [edit(cuecard, prose, line) for line in lines]
                yield cuecard.compare(cuecard.hook, events).row(f"{label}: {name}", BAR)


def edit_match(number: int, name: str) -> dict:
    """Three in four have a glob that fits the edited file, or none, so their pattern is tried."""
    files = [["*.py"], ["src/**/*.py"], [], [f"**/{name}/*.py"]][number % 4]
    return {"files": files, "adds": rf"\b{name}\(|^\s*import {name}\b"}


def load(cuecard: Installation, cards: list[dict]) -> None:
    path = cuecard.root / "cards.jsonl"
    path.write_text("\n".join(json.dumps({"id": f"seed{n}"} | c) for n, c in enumerate(cards)))
    cuecard.run("import", path)
    cuecard.wait_until_indexed()
    cuecard.run("preview", "--file", "src/a.py", "--adds", "pass")


def require_delivery(cuecard: Installation, event: dict) -> None:
    """Hooks fail open, so a broken one would look fast."""
    if "[seed" not in cuecard.hook(event):
        raise SystemExit("The hook did not deliver the card whose match the edit meets.")


def edit(cuecard: Installation, prose: Prose, last_line: str) -> dict:
    lines = [f"    {prose.name()} = {prose.name()}({prose.name()})" for _ in range(LINES)]
    given = {
        "file_path": str(cuecard.project / "src" / f"{prose.name()}.py"),
        "old_string": "pass",
        "new_string": "\n".join([*lines, last_line]),
    }
    return cuecard.event("PreToolUse", tool_name="Edit", tool_input=given)
