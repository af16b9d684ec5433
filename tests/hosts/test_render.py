import json

import pytest

from cuecard import hosts
from cuecard.schema.events import Reply
from tests.hosts.samples import HOOK_PAYLOADS, parsed

EVENTS = {sample: event for sample in HOOK_PAYLOADS if (event := parsed(sample))}
DENIAL = {"permissionDecision": "deny", "permissionDecisionReason": "no"}
NESTED_DENIAL = {"hookSpecificOutput": {"hookEventName": "PreToolUse", **DENIAL}}


def test_an_empty_reply_prints_nothing():
    assert {hosts.render(event, Reply()) for event in EVENTS.values()} == {""}


def test_nothing_is_printed_at_the_end_of_a_turn_or_session():
    ends = [event for event in EVENTS.values() if event.moment in ("stop", "session_end")]
    assert {hosts.render(event, Reply("a", "b", "c")) for event in ends} == {""}


def test_context_has_exactly_the_callers_shape():
    for event in EVENTS.values():
        printed = hosts.render(event, Reply(context="卡"))
        nested = {"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": "卡"}}
        shapes = {"copilot": {"additionalContext": "卡"}, "opencode": {"context": "卡"}}
        expected = shapes.get(event.host, nested) if event.carries_context else None
        assert json.loads(printed or "null") == expected


@pytest.mark.parametrize(
    ("sample", "expected"),
    [
        ("claude/PreToolUse-shell", NESTED_DENIAL),
        ("codex/PreToolUse-shell", NESTED_DENIAL),
        ("gemini/BeforeTool-shell", {"decision": "deny", "reason": "no"}),
        ("copilot/preToolUse-shell-native", DENIAL),
        ("opencode/tool.execute.before-shell-fail", {"denial": "no"}),
    ],
)
def test_a_denial_has_the_callers_shape(sample, expected):
    assert json.loads(hosts.render(EVENTS[sample], Reply(denial="no"))) == expected


def test_only_a_tool_that_has_not_run_can_be_denied():
    denied = {e.moment for e in EVENTS.values() if hosts.render(e, Reply(denial="no"))}
    assert denied == {"before_tool"}
