import json
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cuecard import hosts
from cuecard.activity.typed import with_typed
from cuecard.errors import NotFoundError
from cuecard.schema.events import Edit
from cuecard.shell.edits import parse_patch
from tests.hosts.samples import HOOK_PAYLOADS, load, parsed

PROJECT = "/home/dev/project"
IGNORED = ("PreCompact", "PostCompact", "PostToolBatch", "SubagentStop", "PreCompress-auto")
CURSOR = {
    "conversation_id": "c1",
    "generation_id": "g1",
    "cursor_version": "2.4.0",
    "workspace_roots": [PROJECT],
}


@pytest.mark.parametrize("sample", HOOK_PAYLOADS)
def test_every_captured_event_names_its_real_caller(sample):
    host, name = sample.split("/")
    event = parsed(sample)
    if name.startswith(IGNORED):
        assert event is None
    else:
        assert event.host == host
        assert event.cwd.startswith(PROJECT)


@pytest.mark.parametrize(
    ("sample", "output", "outcome"),
    [
        ("claude/PostToolUse-shell", "hi", "passed"),
        ("claude/PostToolUseFailure-shell-fail", "oops", "failed"),
        ("claude/PostToolUse-shell-grep-no-match", "", "unknown"),
        ("codex/PostToolUse-shell-fail", "oops\n", "unknown"),
        ("gemini/AfterTool-shell", "hi", "passed"),
        ("gemini/AfterTool-shell-fail", "oops", "failed"),
        ("copilot/postToolUse-shell-native", "hi", "passed"),
        ("copilot/PostToolUse-shell-fail-via-claude-settings", "oops", "failed"),
        ("opencode/tool.execute.after-shell-fail", "oops\n", "failed"),
    ],
)
def test_shell_results(sample, output, outcome):
    call = parsed(sample).tool
    assert (call.kind, call.output, call.outcome) == ("shell", output, outcome)
    assert call.command.startswith(("echo", "grep"))


@pytest.mark.parametrize(
    "sample",
    ["claude/PreToolUse-edit", "codex/PreToolUse-apply_patch-update", "gemini/BeforeTool-edit"],
)
def test_an_edit_is_the_same_in_every_host(sample):
    call = parsed(sample).tool
    assert call.paths == (f"{PROJECT}/README.md",)
    assert call.edits == (Edit(f"{PROJECT}/README.md", "hello", "bye"),)


def test_a_patch_names_every_file_that_it_touches():
    patch = (
        "*** Begin Patch\r\n*** Delete File: a b.txt\n*** Update File: x.py\n*** Move to: y.py\n"
        "@@ def f\n keep\n-old\n+new\n@@\n+*** Add File: no.txt\n*** End of File\n*** End Patch\n"
    )
    assert parse_patch(patch) == [
        Edit("a b.txt", "", ""),
        Edit("x.py", "", ""),
        Edit("y.py", "keep\nold", "keep\nnew"),
        Edit("y.py", "", "*** Add File: no.txt"),
    ]


PATCH_TEXT = st.text(st.characters(exclude_characters="\r\n"), max_size=12) | st.sampled_from(
    ["@@", "*** End Patch", "*** Add File: no.txt"]
)
HUNK = st.lists(st.tuples(st.sampled_from("-+ "), PATCH_TEXT), min_size=1, max_size=4)
PATCHED = st.tuples(st.sampled_from(["a.py", "b c/界.md"]), st.lists(HUNK, min_size=1, max_size=3))


@settings(derandomize=True, deadline=None)
@given(st.lists(PATCHED, max_size=3), st.sampled_from(["\n", "\r\n"]))
def test_any_patch_gives_back_its_hunks(files, newline):
    lines, expected = ["*** Begin Patch"], []
    for path, hunks in files:
        lines.append(f"*** Update File: {path}")
        for hunk in hunks:
            lines += ["@@", *(sign + text for sign, text in hunk)]
            old = "\n".join(text for sign, text in hunk if sign != "+")
            new = "\n".join(text for sign, text in hunk if sign != "-")
            expected.append(Edit(path, old, new))
    assert parse_patch(newline.join([*lines, "*** End Patch", ""])) == expected


@pytest.mark.parametrize("output_bytes", [5, 1_000_000])
def test_codex_exit_code_comes_from_the_transcript(tmp_path, output_bytes):
    line = load("codex/transcript-shell-fail")
    item = line["payload"]["item"]
    item["aggregated_output"] = "x" * output_bytes
    transcript = tmp_path / "rollout-1.jsonl"
    transcript.write_text(f'{json.dumps(line)}\n{{"half a line": "{item["id"]}')
    sample, path = "codex/PostToolUse-shell-fail", str(transcript)
    assert parsed(sample, transcript_path=path, tool_use_id=item["id"]).tool.outcome == "failed"
    assert parsed(sample, transcript_path=path, tool_use_id="exec-8273").tool.outcome == "unknown"


def test_a_transcript_that_is_a_pipe_is_not_opened(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    event = parsed("codex/PostToolUse-shell", transcript_path=str(tmp_path / "pipe"))
    assert event.tool.outcome == "unknown"


def test_gemini_carries_context_only_where_the_model_gets_it():
    events = {s: parsed(s) for s in HOOK_PAYLOADS if s.startswith("gemini/")}
    assert {e.name for e in events.values() if e and e.carries_context} == {
        "BeforeAgent",
        "AfterTool",
    }
    assert not events["gemini/AfterTool-read-missing"].carries_context
    assert events["gemini/PreCompress-manual"].source == "compact"
    assert with_typed(events["gemini/BeforeAgent-headless-with-session-context"]).prompt == (
        "Fix the failing test"
    )


def test_output_that_looks_like_geminis_exit_code_line_is_output():
    text = "done\nExit Code: 3"
    response = {"llmContent": f"Output: {text}\nProcess Group PGID: 1", "returnDisplay": text}
    call = parsed("gemini/AfterTool-shell", tool_response=response).tool
    assert (call.output, call.outcome) == (text, "passed")


def test_an_interrupted_command_has_no_outcome():
    for changes in ({"is_interrupt": True}, {"error": "Exit code 130\n"}):
        call = parsed("claude/PostToolUseFailure-shell-fail", **changes).tool
        assert (call.outcome, call.interrupted) == ("unknown", True)


def test_a_notification_is_not_the_users_prompt():
    assert with_typed(parsed("claude/UserPromptSubmit-basic")).typed
    assert not with_typed(parsed("claude/UserPromptSubmit-async-rewake")).from_user


def test_copilots_two_shapes_of_one_event_share_a_key():
    samples = [s for s in HOOK_PAYLOADS if s.startswith("copilot/")]
    native = {parsed(s).key for s in samples if s.endswith("native")}
    borrowed = {parsed(s).key for s in samples if s.endswith("settings")}
    assert native == borrowed
    assert len(native) == len(samples) / 2


def test_a_copilot_subagents_task_is_not_the_users_prompt():
    sample = "copilot/userPromptSubmitted-in-subagent-native"
    event, payload = parsed(sample), load(sample)
    assert (event.moment, event.prompt) == ("subagent_start", "")
    assert (event.session, event.agent) == (payload["parentAgentId"], payload["agentId"])


def test_two_calls_of_one_command_have_different_keys():
    for sample, change in [
        ("claude/PreToolUse-shell", {"tool_use_id": "other"}),
        ("gemini/BeforeTool-shell", {"timestamp": "2027-01-01T00:00:00.000Z"}),
    ]:
        assert parsed(sample).key == parsed(sample).key != parsed(sample, **change).key


def test_cursor_is_recognised_behind_claude_codes_hook():
    payload = CURSOR | {
        "hook_event_name": "postToolUse",
        "tool_name": "Shell",
        "tool_input": {"command": "make"},
        "tool_output": '{"exitCode": 2, "stdout": "no rule"}',
    }
    event = hosts.parse("claude", payload)
    assert event == hosts.parse("cursor", payload)
    assert (event.host, event.session, event.cwd) == ("cursor", "c1", PROJECT)
    assert (event.tool.output, event.tool.outcome) == ("no rule", "failed")


def test_codex_is_recognised_behind_a_claude_code_plugin():
    assert hosts.parse("claude", load("codex/SessionStart-startup")).host == "codex"


def test_claude_code_started_from_another_hosts_shell_is_still_claude_code():
    markers = ["COPILOT_CLI", "GEMINI_SESSION_ID", "CURSOR_VERSION"]
    assert parsed("claude/SessionStart-startup", markers).host == "claude"


@pytest.mark.parametrize(
    "name",
    [
        "mcp__cuecard__run_start",
        "mcp__plugin_cuecard_cuecard__run_start",
        "mcp_cuecard_run_start",
        "cuecard-run_start",
        "cuecard_run_start",
    ],
)
def test_our_own_tools_are_marked(name):
    call = parsed("claude/PreToolUse-mcp", tool_name=name).tool
    assert (call.kind, call.name) == ("cuecard", "run_start")
    assert parsed("claude/PreToolUse-mcp", tool_name="mcp__notcuecard__run").tool.kind == "other"


def test_an_mcp_call_is_tied_to_its_hook_event():
    for host in ("claude", "codex"):
        event = parsed(f"{host}/PreToolUse-mcp")
        identity = hosts.mcp_call_identity(load(f"{host}/mcp-tools-call")["params"]["_meta"])
        assert identity == (event.session if host == "codex" else "", event.tool.id)


def test_an_agents_shell_is_told_from_the_users():
    assert hosts.agent_shell({"PATH": "/bin", "CODEX_HOME": "/x"}) is None
    assert hosts.agent_shell({"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "s"}) == ("claude", "s")
    assert hosts.agent_shell({"GEMINI_CLI": "1"}) == ("gemini", "")


def test_an_unknown_host_is_refused_with_the_known_ones():
    with pytest.raises(NotFoundError, match="claude, codex"):
        hosts.parse("clod", {})


JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text() | st.sampled_from(["\ud800", "/\0"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(), inner, max_size=2),
    max_leaves=4,
)


@settings(max_examples=500, derandomize=True, deadline=None)
@given(st.sampled_from(HOOK_PAYLOADS), st.sampled_from(list(hosts.HOSTS)), JUNK, st.data())
def test_any_field_may_hold_anything(sample, other_host, junk, data):
    parent = payload = load(sample)
    field = data.draw(st.sampled_from(sorted(parent)))
    while isinstance(parent[field], dict) and parent[field] and data.draw(st.booleans()):
        parent = parent[field]
        field = data.draw(st.sampled_from(sorted(parent)))
    parent[field] = junk
    host, name = sample.split("/")
    for named in (host, other_host):
        if event := hosts.parse(named, payload, name.split("-")[0]):
            assert os.path.isabs(event.cwd)
            assert f"{event.session}{event.prompt}{event.tool and event.tool.output}".encode()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            ".opencode/commands/a/b.md",
            "---\r\nagent: plan\r\n---\r\nremember: ship $1 on !`date` now",
        ),
        ("user/command/b.md", "remember: ship $ARGUMENTS now"),
        ("opencode.jsonc", '{"command": {/* ours */ "b": {"template": "remember:\\nship $1"},}}'),
    ],
)
def test_opencode_2_expands_a_command_before_the_plugin_sees_it(tmp_path, name, text):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text(text)

    def is_template(prompt):
        payload = {
            "hook_event_name": "chat.message",
            "cwd": str(tmp_path / "src"),
            "user_settings": str(tmp_path / "user"),
            "input": {"sessionID": "s"},
            "output": {"parts": [{"text": prompt}]},
        }
        return hosts.parse("opencode", payload).is_template

    assert is_template("remember: ship v2 on Friday now")
    assert not is_template("remember: use pnpm")
