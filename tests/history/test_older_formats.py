"""Transcripts in the forms that earlier versions of the hosts wrote."""

import hashlib
import json

MISSING = "Makefile:2: *** BOARD is not set.  Stop."
AT = "2026-01-10T20:00:00Z"


def save(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


def assert_read_whole(history, host):
    assert history.scan().hosts == {host: 1}
    assert [card.fix.worked for card in history.cards()] == ["make BOARD=sim"]
    [turn] = history.search("firmware").results
    assert (turn.request, turn.answer, turn.files) == ("Build the firmware", "Built.", ["a.txt"])


def codex_session(project, id, **meta):
    def record(kind, **payload):
        return {"timestamp": AT, "type": kind, "payload": payload}

    def call(id, name, output, **arguments):
        named = {"name": name, "arguments": json.dumps(arguments)}
        yield record("response_item", type="function_call", call_id=id, **named)
        yield record("response_item", type="function_call_output", call_id=id, output=output)

    failed = json.dumps({"output": MISSING, "metadata": {"exit_code": 2}})
    running = "Process running with session ID 7\nOutput:\n"
    patch = "*** Begin Patch\n*** Add File: a.txt\n+sim\n*** End Patch"
    return [
        record("session_meta", id=id, cwd=str(project), timestamp=AT, **meta),
        record("event_msg", type="user_message", message="Build the firmware"),
        *call("a", "apply_patch", "Success. Updated the following files", input=patch),
        *call("b", "shell", failed, command=["bash", "-lc", "make"]),
        *call("c", "exec_command", running, cmd="make BOARD=sim"),
        *call("d", "write_stdin", "Process exited with code 0\nOutput:\nbuilt", session_id=7),
        record("event_msg", type="agent_message", message="Built."),
    ]


def test_codex_without_items(history, project, user_home):
    path = user_home / ".codex" / "archived_sessions" / "rollout-1.jsonl"
    save(path, *codex_session(project, "one"))
    assert_read_whole(history, "codex")


def test_a_codex_fork_of_a_fork_repeats_nothing(history, project, user_home):
    folder = user_home / ".codex" / "sessions" / "2026"
    for id, parent in (("a", None), ("b", "a"), ("c", "b")):
        save(folder / f"rollout-{id}.jsonl", *codex_session(project, id, forked_from_id=parent))
    assert history.scan().turns == 1


def test_gemini_as_one_document_under_the_projects_hash(history, project, user_home):
    def call(id, name, output, **arguments):
        result = [{"functionResponse": {"response": {"output": output}}}]
        return {"id": id, "name": name, "args": arguments, "status": "success", "result": result}

    def ran(command, output, code):
        text = f"Command: {command}\nOutput: {output}\nError: (none)\nExit Code: {code}"
        return call(command, "run_shell_command", text, command=command)

    calls = [call("w", "write_file", "", file_path=f"{project}/a.txt", content="sim")]
    calls += [ran("make", MISSING, 2), ran("make BOARD=sim", "built", 0)]
    messages = [
        {"id": "1", "timestamp": AT, "type": "user", "content": "Build the firmware"},
        {"id": "2", "timestamp": AT, "type": "gemini", "content": "Built.", "toolCalls": calls},
    ]
    digest = hashlib.sha256(str(project).encode()).hexdigest()
    session = {"sessionId": "one", "projectHash": digest, "startTime": AT, "messages": messages}
    save(user_home / ".gemini" / "tmp" / digest / "chats" / "session-1.json", session)
    assert_read_whole(history, "gemini")


def test_claude_codes_own_notes_are_not_requests(history, past):
    session = past().prompt("<command-name>/clear</command-name>")
    session.prompt("<command-message>ship</command-message>\n<command-name>/ship</command-name>")
    session.prompt("Always ship the zeppelin first.", isMeta=True)
    session.prompt("Never forget the zeppelin.", isCompactSummary=True)
    session.prompt("[Request interrupted by user]").say("Shipped.")

    scanned = history.scan()

    assert (scanned.turns, scanned.drafts) == (1, [])
    assert [(t.request, t.answer) for t in history.search("ship").results] == [
        ("/ship", "Shipped.")
    ]
