"""Replays the recorded episodes as hook events, in a host's own payloads.

Each episode gets a new project. Unrelated commands are put between its steps, and its error comes
back in a new session of another host, with other paths and numbers. The labels are model-labelled.
"""

import json
import os
import subprocess
import tempfile
import uuid
from dataclasses import dataclass, field
from itertools import cycle
from pathlib import Path

from tests.support.sessions import FakeSession

HERE = Path(__file__).parent
BATCHES = ("first", "second", "third", "fourth", "fifth")
HOSTS = ("claude", "codex", "gemini")
KNOWN_MISSES = {
    "git-new-branch-upstream-piped": "the pipe hides the status, and no line is marked as an error",
    "git-message-format": "another message counts as other work",
    "git-upstream-2": "the error names a branch, and comes back on another",
    "activate": "an option was dropped too, which may have been the cure",
    "service": "nothing ties the script to the error until it has worked in a second session",
}
UNRELATED = (
    ("git status --short", " M README.md\n", 0),
    ("rg -n TODO src", "", 1),
    ("cat notes/errors.txt", "TypeError: seen last week\n", 0),
    ("ruff check docs", "All checks passed!\n", 0),
    ("ls build", "ls: cannot access 'build': No such file or directory\n", 2),
)


@dataclass
class Score:
    fixes: int = 0
    others: int = 0
    missed: list[str] = field(default_factory=list)
    false_cards: list[str] = field(default_factory=list)


def episodes(batch):
    return [json.loads(line) for line in (HERE / f"{batch}.jsonl").read_text().splitlines()]


def run(session, command, output, exit_code):
    """Codex puts the exit code only in its transcript."""
    session.before(command)
    if session.host != "codex":
        return session.after(command, output, exit_code)
    item = {"type": "CommandExecution", "id": f"exec-{uuid.uuid4()}", "exit_code": exit_code}
    line = {"type": "event_msg", "payload": {"type": "item_completed", "item": item}}
    with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as transcript:
        print(json.dumps(line), file=transcript, flush=True)
        return session.after(
            command, output, tool_use_id=item["id"], transcript_path=transcript.name
        )


def play(send, host, project, recording, *, move_paths):
    """The context that the first step was given."""
    session, unrelated, given = FakeSession(send, project, host), cycle(UNRELATED), []
    session.start()
    session.prompt("Carry on.")
    for step in recording["steps"]:
        if "edit" in step:
            session.cwd = str(project)
            session.write(step["edit"], step["text"])
            continue
        session.cwd = step["cwd"].replace(recording["root"], str(project))
        os.makedirs(session.cwd, exist_ok=True)
        output = step["output"]
        if move_paths:
            output = output.replace(recording["root"], str(project))
        given.append(run(session, step["command"], output, step["exit"]))
        run(session, *next(unrelated))
    return given[0]


def score(chosen, host, send, count_cards, folder):
    result, other_host = Score(), HOSTS[(HOSTS.index(host) + 1) % len(HOSTS)]
    for episode in chosen:
        project = Path(folder, host, episode["name"]).resolve()
        subprocess.run(["git", "init", "-q", project], check=True)
        play(send, host, project, episode["first"], move_paths=True)
        if episode["fix"]:
            result.fixes += 1
            given = play(send, other_host, project, episode["again"], move_paths=False)
            if episode["fix"] not in given:
                result.missed.append(episode["name"])
        else:
            result.others += 1
            if count_cards(project):
                result.false_cards.append(episode["name"])
    return result
