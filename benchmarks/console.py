"""How long the console's pages take at 100,000 cards, and what an open tab costs."""

import time
from collections.abc import Iterator
from statistics import median

import httpx

from benchmarks.support import Installation, Prose, Row, installation, seconds

CARDS = 100_000
DELIVERIES = 200
LOADS = 15
BAR_MS = 500
POLLS = 300
SLOWEST_POLL_S = 10


def rows() -> Iterator[Row]:
    prose = Prose()
    with installation() as cuecard:
        cuecard.seed(prose.summaries(CARDS))
        for _ in range(DELIVERIES):
            cuecard.hook(cuecard.event("SessionStart", source="startup"))
        link = httpx.URL(cuecard.run("ui", "--no-open")["url"])
        with httpx.Client(
            base_url=link.join("/"), follow_redirects=True, trust_env=False, timeout=60
        ) as tab:
            yield Row("sign-in and first page", seconds(tab.get, link) * 1000, "ms")
            for name, path, expected in (
                ("activity", "/", "Why these cards"),
                ("cards, first page", "/cards", f"1 to 50 of {CARDS:,}"),
                ("cards, last page", f"/cards?page={CARDS // 50}", f"to {CARDS:,} of"),
                ("cards, ranked search", "/cards?q=raise+an+exception", "best first"),
                ("cards, search of any status", "/cards?q=exception&status=all", "1 to 50"),
                ("one card", "/cards/seed77777", "Revision 1"),
                ("review, drafts", "/review", "No drafts"),
                ("health and settings", "/health", "Sensitivity"),
            ):
                taken = median(seconds(load, tab, path, expected) for _ in range(LOADS))
                yield Row(f"{CARDS:,} cards: {name}", taken * 1000, "ms", BAR_MS)
            for name in ("first", "second"):
                taken = seconds(load, tab, "/review/doubts", 'id="doubts"')
                yield Row(f"review, cards in doubt, {name} time", taken, "s", note="loads later")
            yield quiet_tab(cuecard, tab)


def load(tab: httpx.Client, path: str, expected: str) -> None:
    """An error page would look fast."""
    if expected not in tab.get(path).raise_for_status().text:
        raise SystemExit(f"{path} does not show {expected!r}.")


def quiet_tab(cuecard: Installation, tab: httpx.Client) -> Row:
    """A minute of it is six polls, and one reload for the ages that it shows."""
    manager, minutes = cuecard.manager, POLLS * SLOWEST_POLL_S // 60
    time.sleep(1)
    before = sum(manager.cpu_times()[:2])
    for path in ["/pulse"] * POLLS + ["/"] * minutes:
        tab.get(path).raise_for_status()
    used = sum(manager.cpu_times()[:2]) - before
    return Row("manager's CPU for a visible, quiet tab", 100 * used / (minutes * 60), "%", 0.2)
