"""Importing 100,000 cards until they can be found by keyword, a second run, and exporting them."""

import json
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from benchmarks.support import Installation, Prose, Row, installation

CARDS = 100_000


def rows() -> Iterator[Row]:
    with installation() as cuecard:
        source = cuecard.root / "cards.jsonl"
        with source.open("w") as file:
            for summary in Prose().summaries(CARDS - 1):
                print(json.dumps({"summary": summary}), file=file)
            print(json.dumps({"id": "last", "summary": "The zeppelin leaves last."}), file=file)
        cuecard.run("manager", "start")
        cuecard.wait_until_indexed()
        before = _megabytes(cuecard)
        started, cpu = time.perf_counter(), _cpu_seconds(cuecard)
        report, peak = _watched(cuecard, "import", source)
        found = cuecard.run("recall", "zeppelin")["cards"]
        if report["imported"] != CARDS or found[0]["id"] != "last":
            raise SystemExit("Not every card was imported and indexed.")
        note = f"{_cpu_seconds(cuecard) - cpu:.0f} s of the manager's CPU"
        yield Row("Import 100,000 cards and find the last", _since(started), "s", 60, note)
        yield Row("Manager's peak memory during it", peak, "MB", 350, f"{before:.0f} MB before")
        for name, command in (
            ("Second run, which adds nothing", ("import", source)),
            ("Export as JSON Lines", ("export", cuecard.root / "out.jsonl")),
        ):
            started = time.perf_counter()
            result, peak = _watched(cuecard, *command)
            if result.get("merged", result.get("exported")) != CARDS:
                raise SystemExit(f"{name}: not every card was counted.")
            yield Row(name, _since(started), "s", note=f"while embedding; peak {peak:.0f} MB")


def _watched(cuecard: Installation, *arguments: object) -> tuple[dict, float]:
    with ThreadPoolExecutor(1) as pool:
        running, peak = pool.submit(cuecard.run, *arguments), 0.0
        while not running.done():
            peak = max(peak, _megabytes(cuecard))
            time.sleep(0.2)
        return running.result(), peak


def _megabytes(cuecard: Installation) -> float:
    return cuecard.manager.memory_info().rss / 1e6


def _cpu_seconds(cuecard: Installation) -> float:
    return sum(cuecard.manager.cpu_times()[:2])


def _since(started: float) -> float:
    return time.perf_counter() - started
