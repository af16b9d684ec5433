"""Hook time in a session that is bound to a role, beside 10,000 and 100,000 learnings."""

import uuid
from collections.abc import Callable, Iterator
from contextlib import closing

from benchmarks.hooks import briefing, command, failure, prompt
from benchmarks.support import RUNS, Installation, Prose, Row, installation
from cuecard.operations.app import App
from cuecard.schema.cards import Card

ROLE = "Reviewer"
MEMORIES = 1000
SKILL_FILES = 20


def rows() -> Iterator[Row]:
    yield from at_size(10_000, cue_bar=2.5, failure_bar=5)
    yield from at_size(100_000, cue_bar=4, failure_bar=7)


def at_size(size: int, cue_bar: float, failure_bar: float) -> Iterator[Row]:
    prose = Prose()
    with installation() as cuecard:
        add_role(cuecard, Prose(1))
        cuecard.seed(prose.summaries(size))
        for name, make, bar in (
            ("prompt", prompt, cue_bar),
            ("command", command, cue_bar),
            ("failed command, 30 KB", failure, failure_bar),
            ("briefing", briefing, 2),
        ):
            label = f"{size:,} cards: {name}"
            free = [make(cuecard, prose) for _ in range(RUNS)]
            yield cuecard.compare(cuecard.hook, free).row(f"{label}, unbound")
            events = [bound(cuecard, make, prose) for _ in range(RUNS)]
            yield cuecard.compare(cuecard.hook, events).row(f"{label}, bound", bar)


def add_role(cuecard: Installation, prose: Prose) -> None:
    """Kept in a folder, which is the slower kind, because every cue looks at its files."""
    skills = cuecard.root / "roles" / ROLE / "skills"
    skills.mkdir(parents=True)
    (skills.parent / "persona.md").write_text(prose.words(250))
    for number in range(SKILL_FILES):
        header = f"---\nkeywords: {prose.words(2)}\n---\n# {prose.words(5)}\n"
        (skills / f"{number}.md").write_text(header + prose.words(200))
    cuecard.run("config", "set", "roles.dir", cuecard.root / "roles")
    cuecard.stop()
    with closing(App(cuecard.home)) as app:
        now = app.clock()
        app.cards.put_many(
            Card(
                id=f"memory{number}",
                kind="memory",
                scope="role",
                role=ROLE,
                summary=prose.words(8),
                detail=prose.words(prose.dice.choice([40, 200])),
                keywords=[prose.words(1), prose.words(2), prose.name()],
                created_at=now,
                updated_at=now,
            )
            for number in range(MEMORIES)
        )


def bound(cuecard: Installation, make: Callable[[Installation, Prose], dict], prose: Prose) -> dict:
    """An event of a new session that a marker has just bound."""
    session = {"session_id": str(uuid.uuid4())}
    marker = cuecard.event("UserPromptSubmit", prompt=f"[cue:use {ROLE}] memory0", **session)
    # Hooks fail open, so a broken one would look fast.
    if "[memory0]" not in cuecard.hook(marker):
        raise SystemExit("The marker did not bring the role's card.")
    return make(cuecard, prose) | session
