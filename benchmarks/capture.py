"""What capture learns from the recorded episodes, through a real manager's hook route."""

from collections.abc import Iterator

from benchmarks.replay.score import BATCHES, HOSTS, KNOWN_MISSES, episodes, score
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
            missed = [name for name in found.missed if name not in KNOWN_MISSES]
            for name, wrong, total in (
                ("fix not delivered, and no known miss", missed, found.fixes),
                ("other episodes that made a card", found.false_cards, found.others),
            ):
                note = f"of {total} {' '.join(wrong)}"
                yield Row(f"{host}: {name}", len(wrong), "episodes", 0, note)
