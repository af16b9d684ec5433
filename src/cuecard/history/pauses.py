"""Records when projects were paused, so that a later scan leaves those times out."""

import math

from cuecard.core import Core

Span = tuple[float, float]


def note_pauses(core: Core) -> None:
    """Begin or end the record of each pause that the settings have changed."""
    if core.settings.problem:
        return
    now, everything = core.clock().timestamp(), core.settings.get().paused
    ids = [] if everything else core.projects.ids()
    paused = {""} if everything else {id for id in ids if core.settings.is_paused(id)}
    noted = {row[0] for row in core.activity.rows("SELECT project FROM pauses WHERE ended IS NULL")}
    for project in paused - noted:
        core.activity.execute("INSERT INTO pauses VALUES (?, ?, NULL)", (project, now))
    for project in noted - paused:
        sql = "UPDATE pauses SET ended = ? WHERE project = ? AND ended IS NULL"
        core.activity.execute(sql, (now, project))


def paused_spans(core: Core, project: str) -> list[Span]:
    rows = core.activity.rows("SELECT * FROM pauses WHERE project IN ('', ?)", (project,))
    return [(row["began"], row["ended"] or math.inf) for row in rows]


def move_pauses(core: Core, source: str, target: str) -> None:
    core.activity.execute("UPDATE pauses SET project = ? WHERE project = ?", (target, source))
