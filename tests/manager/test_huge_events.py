import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cuecard.edge import lifecycle, wire
from cuecard.manager.cutting import KEPT_BYTES, MOST_PARSED_BYTES, cut
from tests.support.program import files_holding, through_manager
from tests.support.sessions import FakeSession

each_size = pytest.mark.parametrize("size", [2 * KEPT_BYTES, 2 * MOST_PARSED_BYTES])
VALUES = st.recursive(
    st.none() | st.integers(0, 9) | st.text("ab \n", max_size=9).map(lambda text: text * 300),
    lambda inner: st.lists(inner) | st.dictionaries(st.text("ab", max_size=3), inner),
)


@pytest.fixture
def session(client, home, project):
    client.config_set("recall.model", "")
    client.learn("Never force a push", guard=True, on_command=["git push --force"])
    return FakeSession(through_manager(home), project)


@each_size
def test_a_guard_sees_the_command_after_a_huge_document(session, size):
    session.before("cat > a.txt <<END\n" + "a line\n" * (size // 7) + "END\ngit push --force")

    assert session.reply["hookSpecificOutput"]["permissionDecision"] == "deny"


@each_size
def test_the_fields_after_a_huge_one_are_read(session, size):
    arguments = {"rows": [[1, 2]] * (size // 8), "command": "git push --force"}
    session.event("PreToolUse", tool_input=arguments, tool_name="Bash", tool_use_id="a")

    assert session.reply["hookSpecificOutput"]["permissionDecision"] == "deny"


@each_size
def test_a_private_part_stays_private_though_its_tag_is_cut_out(session, home, size):
    filler = "and so on\n" * (size // 20)
    session.prompt(f"Fix the walrus\n{filler}<private>{filler}\nNever tell Narwhal.\n</private>")

    assert files_holding(home, "walrus")
    assert files_holding(home, "Narwhal") == []


@pytest.mark.parametrize("unit", [b"[", b"x", b" "])
def test_a_huge_broken_event_costs_only_itself(session, home, unit):
    body = unit * 2 * MOST_PARSED_BYTES

    assert wire.request(lifecycle.ensure(home), "POST", "/v1/hooks/claude", body) == (200, b"")
    session.before("git push --force")
    assert session.reply


@settings(derandomize=True, database=None, deadline=None)
@given(VALUES)
def test_a_cut_value_fits_and_its_small_neighbours_stay(value):
    kept = cut({"first": "a", "value": value, "last": ["b"]}, 2000)

    assert (kept["first"], kept["last"]) == ("a", ["b"])
    assert len(json.dumps(kept).replace("\\n", "n")) < 3000
