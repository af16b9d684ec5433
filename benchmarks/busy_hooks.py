"""Hook time while 20,000 cards are imported into a project of 10,000, and then embedded."""

import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice, takewhile

from benchmarks.hooks import prompt, require_delivery
from benchmarks.support import RUNS, Prose, Row, installation


def rows() -> Iterator[Row]:
    prose = Prose()
    with installation() as cuecard, ThreadPoolExecutor(1) as pool:
        cuecard.seed(prose.summaries(10_000))
        require_delivery(cuecard)
        source = cuecard.root / "cards.jsonl"
        lines = (json.dumps({"summary": text}) for text in prose.summaries(20_000))
        source.write_text("\n".join(lines))
        events = (prompt(cuecard, prose) for _ in count())
        quiet = cuecard.compare(cuecard.hook, islice(events, RUNS))
        importing = pool.submit(cuecard.run, "import", source)
        while not cuecard.embeddings()["pending"] and not importing.done():
            cuecard.hook(next(events))
        storing = cuecard.compare(cuecard.hook, takewhile(lambda _: not importing.done(), events))
        importing.result()
        embedding = cuecard.compare(cuecard.hook, islice(events, RUNS))
        if not cuecard.embeddings()["pending"]:
            raise SystemExit("Embedding ended before the hooks were timed.")
        for name, busy in (("an import", storing), ("embedding", embedding)):
            note = f"{busy.own * 1000:.1f} ms against {quiet.own * 1000:.1f} ms when quiet"
            yield Row(f"Prompt during {name}", busy.own / quiet.own, "x", 2, note)
