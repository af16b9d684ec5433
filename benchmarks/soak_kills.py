"""Eight writers with 200 cards each, while the manager is killed at random."""

from collections.abc import Iterator

from benchmarks.support import Row, installation
from tests.support.writers import integrity, write_under_kills


def rows() -> Iterator[Row]:
    with installation() as cuecard:
        saved, kills = write_under_kills(
            cuecard.home, cuecard.project, writers=8, cards_each=200, kill_every=50
        )
        stored = {c["id"]: c["summary"] for c in cuecard.run("list", "--limit", 10_000)["cards"]}
        cuecard.stop()
        lost = sum(stored.get(card) != summary for card, summary in saved.items())
        yield Row("acknowledged cards lost", lost, "", 0, f"of {len(saved)}, with {kills} kills")
        yield Row("cards stored twice", len(stored) - len(set(stored.values())), "", 0)
        yield Row("failed integrity checks", integrity(cuecard.home.store) != "ok", "", 0)
