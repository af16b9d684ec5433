"""What capture learns from the recorded episodes, through a real manager's hook route."""

from collections.abc import Iterator

from benchmarks.replay.score import BATCHES, HOSTS, episodes, score
from benchmarks.support import Row, installation
from cuecard import Client
from tests.support.program import through_manager


def rows() -> Iterator[Row]:
    chosen = [episode for batch in BATCHES for episode in episodes(batch)]
    with installation() as cuecard:
        send = through_manager(cuecard.home)

        def count_cards(project):
            return Client(project, home=cuecard.home.root).list(status="all").total

        for host in HOSTS:
            found = score(chosen, host, send, count_cards, cuecard.root)
            for name, wrong, total, bar in (
                ("fix not delivered on recurrence", found.missed, found.fixes, 15),
                ("other episodes that made a card", found.false_cards, found.others, 5),
            ):
                note = f"{len(wrong)} of {total} {' '.join(wrong)}"
                yield Row(f"{host}: {name}", 100 * len(wrong) / total, "%", bar, note)
