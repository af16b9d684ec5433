"""Five managers edit at random through many kills and database crashes, then compare notes."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.support import Row
from tests.team.postgres import Postgres
from tests.team.storm import storm

_KILLS = 25
_RESTARTS = 5


def rows() -> Iterator[Row]:
    with Postgres() as postgres, tempfile.TemporaryDirectory(prefix="cuecard-") as root:
        outcome = storm(
            postgres, Path(root), managers=5, kills=_KILLS, restarts=_RESTARTS, steps_between=80
        )
    note = "; ".join(outcome["faults"][:5]) or (
        f"{outcome['steps']} changes, {outcome['conflicts']} conflicts,"
        f" {_KILLS} kills, {_RESTARTS} database crashes"
    )
    yield Row("Cards or texts lost, or managers that differ", len(outcome["faults"]), "", 0, note)
