"""The recorded episodes, through the hook. benchmarks/replay runs each of them in every host."""

import pytest

from benchmarks.replay.score import BATCHES, HOSTS, episodes, score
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

    result = score(EPISODES[HOSTS.index(host) :: 3], host, send, count_cards, tmp_path)
    assert min(result.fixes, result.others) > 30
    assert len(result.missed) <= 0.15 * result.fixes, result.missed
    assert len(result.false_cards) <= 0.05 * result.others, result.false_cards
