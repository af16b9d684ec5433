"""The recorded episodes, through the hook. benchmarks/replay runs each of them in every host."""

import pytest

from benchmarks.replay.score import BATCHES, HOSTS, KNOWN_MISSES, episodes, score
from cuecard.schema.cards import project_shelf
from tests.support.sessions import in_process

EPISODES = [episode for batch in BATCHES for episode in episodes(batch)]


@pytest.mark.parametrize("host", HOSTS)
def test_fixes_are_delivered_and_nothing_else_is_learned(app, tmp_path, host):
    def send(host, payload):
        # Fixes are learned and delivered after a tool. The benchmark sends the other events too.
        is_skipped = payload["hook_event_name"] in ("SessionStart", "PreToolUse", "BeforeTool")
        return "" if is_skipped else in_process(app)(host, payload)

    def count_cards(folder):
        return app.core.cards.count(
            [project_shelf(app.core.projects.locate(str(folder)).project)], status=None
        )

    chosen = EPISODES[HOSTS.index(host) :: 3]
    result = score(chosen, host, send, count_cards, tmp_path)
    assert min(result.fixes, result.others) > 30
    assert set(result.missed) == KNOWN_MISSES.keys() & {episode["name"] for episode in chosen}
    assert result.false_cards == []
