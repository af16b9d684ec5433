import json

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from cuecard.edge.markers import find_markers
from cuecard.edge.outage import marker_diagnostic
from tests.support.program import through_stub
from tests.support.sessions import FakeSession

prose = st.text(
    st.characters(categories=("L", "N", "Zs"), include_characters=".,!?\n"), max_size=60
)
names = st.text(
    st.characters(categories=("L", "N"), include_characters="_-"), min_size=1, max_size=80
)
actions = st.one_of(
    st.tuples(st.just("use"), names),
    st.tuples(st.sampled_from(["status", "refresh", "off"]), st.just("")),
)
prefixes = st.sampled_from(["cue", "rabi", "Rabi", "CUE"])
HIDING_PLACES = (
    "`{}`",
    "``a ` {}``",
    "\n```\n{}\n```\n",
    "\n````md\n```\n{}\n```\n````\n",
    "\n~~~\n\n{}\n~~~\n",
    "\n- ```\n  {}\n  ```\n",
    "\n> {}\n",
    "\n  >> said {}\n",
    "\n| {}\n",
    "\n- > {}\n",
    "\n1. * ~~~\n{}\n~~~\n",
    "<hook_context>{}</hook_context>",
    "<system-reminder>\n{}\n</system-reminder>",
    "<task-notification>{}</task-notification>",
    '<hook_prompt hook_run_id="1">{}</hook_prompt>',
)


def written(prefix, action):
    return f"[{prefix}:{' '.join(action).strip()}]"


@seed(5)
@settings(max_examples=150, deadline=None, database=None)
@given(prose, prefixes, actions, prose)
def test_a_marker_in_prose_is_found(before, prefix, action, after):
    assert find_markers(before + written(prefix, action) + after) == [action]


@seed(5)
@settings(max_examples=300, deadline=None, database=None)
@given(prose, st.sampled_from(HIDING_PLACES), prefixes, actions, actions)
def test_only_the_marker_outside_code_quotes_and_host_text_counts(text, place, prefix, hidden, own):
    hiding, marker = place.format(written(prefix, hidden)), written(prefix, own)

    assert find_markers(text + hiding + text) == []
    assert find_markers(f"So {text}{hiding}{marker}") == [own]
    assert find_markers(marker + text + hiding) == [own]


@seed(5)
@settings(max_examples=150, deadline=None, database=None)
@given(st.lists(st.sampled_from(["[cue:off]", "`", "```", "~~~", "\n", "\r", ">", "[", "x", " "])))
def test_nothing_survives_being_quoted_or_fenced(pieces):
    text = "".join(pieces)
    fence = "`" * (text.count("`") + 3)

    assert find_markers("\n".join(f"> {line}" for line in text.splitlines())) == []
    assert find_markers(f"{fence}\n{text}\n{fence}") == []
    assert len(find_markers(text)) <= pieces.count("[cue:off]")


@pytest.mark.parametrize(
    "text",
    ["[cues:use A]", "[cue:used A]", "[cue:use]", "[cue:use  ]", "[cue: off]", "```\n[cue:off]"],
)
def test_near_misses_are_plain_text(text):
    assert find_markers(text) == []


def test_a_stray_backtick_hides_nothing():
    assert find_markers("it`s time [cue:use A]") == [("use", "A")]


@pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
def test_with_the_manager_down_only_a_marker_gets_a_diagnostic(home, project, monkeypatch, host):
    monkeypatch.setenv("CUECARD_URL", f"unix://{project}/no-such.sock")
    session = FakeSession(through_stub(home), project, host)

    text = session.prompt("[cue:use Reviewer] " + "long " * 5000)

    assert "no fresh context was injected" in text
    assert len(text) < 300
    assert session.start() == session.prompt("Explain `[cue:use Reviewer]`") == ""
    assert session.shell("echo [cue:off]", "[cue:off]") == ""


def test_the_diagnostic_has_each_hosts_own_shape():
    typed = {"output": {"parts": [{"text": "[cue:off]"}]}}
    synthetic = {"output": {"parts": [{"text": "[cue:off]", "synthetic": True}]}}

    def said(host, payload):
        return json.loads(marker_diagnostic(host, "x", json.dumps(payload).encode()) or "{}")

    assert list(said("opencode", typed)) == ["context"]
    assert list(said("copilot", {"prompt": "[cue:off]"})) == ["additionalContext"]
    assert said("opencode", synthetic) == {}
    assert said("copilot", {"prompt": "[cue:off]", "parentAgentId": "p"}) == {}
    assert said("codex", {"prompt": "[cue:off]", "agent_id": "a"}) == {}
