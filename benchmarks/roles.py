"""Hook time in a session that is bound to a role, beside 10,000 and 100,000 learnings."""

import uuid
from collections.abc import Iterator
from contextlib import closing

from benchmarks.hooks import briefing, command, failure, prompt
from benchmarks.support import RUNS, Installation, Prose, Row, installation
from cuecard.app import App
from cuecard.schema.cards import Card

# Cues name many cards of the first role, which fills them before any search. They name none of the
# second, so the search covers both its cards and the learnings.
ROLES = ("Named", "Unnamed")
MEMORIES = 1000
SKILL_FILES = 20


def rows() -> Iterator[Row]:
    yield from at_size(10_000, cue_bar=2.5, failure_bar=5)
    yield from at_size(100_000, cue_bar=4, failure_bar=7)


def at_size(size: int, cue_bar: float, failure_bar: float) -> Iterator[Row]:
    prose = Prose()
    with installation() as cuecard:
        for role in ROLES:
            add_role(cuecard, role, Prose(1))
        cuecard.seed(prose.summaries(size))
        for name, make, bar in (
            ("prompt", prompt, cue_bar),
            ("command", command, cue_bar),
            ("failed command, 30 KB", failure, failure_bar),
            ("briefing", briefing, 2),
        ):
            for role in ROLES:
                events = [make(cuecard, prose) | bound(cuecard, role) for _ in range(RUNS)]
                label = f"{size:,} cards, bound to {role}: {name}"
                yield cuecard.compare(cuecard.hook, events).row(label, bar)


def add_role(cuecard: Installation, role: str, prose: Prose) -> None:
    """Kept in a folder, which is the slower kind, because every cue looks at its files."""
    suffix = "" if role == "Named" else "zz"
    skills = cuecard.root / "roles" / role / "skills"
    skills.mkdir(parents=True)
    (skills.parent / "persona.md").write_text(prose.words(250))
    for number in range(SKILL_FILES):
        header = f"---\nkeywords: {prose.words(2)}{suffix}\n---\n# {prose.words(5)}{suffix}\n"
        (skills / f"{number}.md").write_text(header + prose.words(200))
    cuecard.run("config", "set", "roles.dir", cuecard.root / "roles")
    cuecard.stop()
    with closing(App(cuecard.home)) as app:
        now = app.core.clock()
        app.core.cards.put_many(
            Card(
                id=f"{role}{number}",
                kind="memory",
                scope="role",
                role=role,
                summary=prose.words(8) + suffix,
                detail=prose.words(prose.dice.choice([40, 200])),
                keywords=[word + suffix for word in (prose.words(1), prose.words(2), prose.name())],
                created_at=now,
                updated_at=now,
            )
            for number in range(MEMORIES)
        )


def bound(cuecard: Installation, role: str) -> dict:
    """A new session that a marker has just bound."""
    session = {"session_id": str(uuid.uuid4())}
    marker = cuecard.event("UserPromptSubmit", prompt=f"[cue:use {role}] {role}0", **session)
    # Hooks fail open, so a broken one would look fast.
    if f"[{role}0]" not in cuecard.hook(marker):
        raise SystemExit("The marker did not bring the role's card.")
    return session
