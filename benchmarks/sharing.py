"""What a shared folder of 2,000 cards adds to a briefing when nothing in it has changed."""

from collections.abc import Iterator
from statistics import median

from benchmarks.hooks import briefing
from benchmarks.support import RUNS, Installation, Prose, Row, Timing, installation, seconds

CARDS = 2000


def rows() -> Iterator[Row]:
    prose = Prose()
    with installation() as shared, installation() as plain:
        for cuecard in (shared, plain):
            cuecard.seed(Prose().summaries(CARDS))
        yield Row("writing the folder", seconds(shared.run, "share", "--yes"), "s")
        require_reading(shared)
        # In turns, so that the machine's load weighs on both alike.
        pairs = [
            [each.compare(each.hook, [briefing(each, prose)]) for each in (shared, plain)]
            for _ in range(3 * RUNS)
        ]
        added = median(one.own - other.own for one, other in pairs)
        bare = median(timing.bare for pair in pairs for timing in pair)
        yield Timing(added, bare).row(f"{CARDS:,} unchanged files: added to a briefing", 0.2)
        yield Row("the briefing after an edit of one file", seconds(require_reading, shared), "s")


def require_reading(cuecard: Installation) -> None:
    """A folder that is never read would look fast."""
    file = cuecard.project / ".cuecard" / "seed0.md"
    file.write_text(file.read_text() + "\nEdited by hand.\n")
    if "1 edited" not in cuecard.hook(briefing(cuecard, Prose())):
        raise SystemExit("The briefing did not take up an edited file.")
