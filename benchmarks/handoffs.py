"""Cuts recorded sessions short, and prints each with the offer that the next session gets.

    python -m benchmarks.handoffs SESSIONS.jsonl.gz... [--count 30] [--seed 1]

Each line of a file is a session with an `id` and `steps`. A step's `kind` is `prompt` (with
`text`), `shell` (`command`, `output`, `exit`), `read` or `edit` (`path`). No recorded command is
run: edits and commits are imitated in an empty repository. The cut falls on any step at which an
edit is not yet committed. A reader of the output judges whether the offer names the task in hand.
"""

import argparse
import gzip
import json
import os
import random
import re
import tempfile
import time
from contextlib import closing
from pathlib import Path

from cuecard.app import App
from cuecard.edge.home import Home
from tests.support.repositories import git, make_repository
from tests.support.sessions import FakeSession, in_process

RECORDED_IN = "/workspace/project"
_COMMIT = re.compile(r"\bgit (?:-\S+ \S+ )*commit\b")
_SHOWN_CHARS = 500
_SHOWN_PROMPTS = 14


def edited_file(step: dict) -> str:
    """Return the file of the project that the step edits, or ""."""
    if step["kind"] != "edit":
        return ""
    path = os.path.relpath(os.path.join(RECORDED_IN, step["path"]), RECORDED_IN)
    return "" if path.startswith(("..", "~", ".git/")) else path


def commits(step: dict) -> bool:
    return step["kind"] == "shell" and not step["exit"] and bool(_COMMIT.search(step["command"]))


def cuts(steps: list[dict]) -> list[int]:
    """Return the lengths at which the session has a request and an uncommitted edit."""
    found, is_asked, is_changed = [], False, False
    for count, step in enumerate(steps, 1):
        is_asked = is_asked or step["kind"] == "prompt"
        is_changed = (is_changed or bool(edited_file(step))) and not commits(step)
        if is_asked and is_changed:
            found.append(count)
    return found


def offer_after(app: App, project: Path, steps: list[dict]) -> str:
    session = FakeSession(in_process(app), project)
    session.start()
    for number, step in enumerate(steps):
        if step["kind"] == "prompt":
            if number:
                session.stop("")
                time.sleep(0.02)  # Files are told apart by the turn in which they were written.
            session.prompt(step["text"])
        elif file := edited_file(step):
            (project / file).parent.mkdir(parents=True, exist_ok=True)
            (project / file).write_text(str(number))
            session.write(file)
        elif step["kind"] == "shell":
            if commits(step):
                git(project, "add", "--all")
                git(project, "commit", "--allow-empty", "-qm", "Work")
            agent = {"agent_id": str(step["subagent"])} if step.get("subagent") else {}
            command = step["command"].replace(RECORDED_IN, str(project))
            session.after(command, step["output"], step["exit"] or 0, **agent)
    session.end()
    briefing = FakeSession(in_process(app), project, "codex").start()
    found = re.search(r"^## Last session here.*((?:\n\|.*)*)", briefing, re.M)
    return found[1].strip() if found else "(no offer)"


def account(steps: list[dict]) -> str:
    """Return the latest prompts, each with the files and commits that followed it."""
    turns: list[list[str]] = [[]]
    for step in steps:
        if step["kind"] == "prompt":
            turns.append([f"PROMPT: {' '.join(step['text'].split())[:_SHOWN_CHARS]}"])
        elif commits(step):
            turns[-1].append("  committed")
        elif (file := edited_file(step)) and f"  edited {file}" not in turns[-1][-6:]:
            turns[-1].append(f"  edited {file}")
    shown = [turn if len(turn) < 9 else [*turn[:4], "  ...", *turn[-4:]] for turn in turns]
    if len(shown) > _SHOWN_PROMPTS + 2:
        shown[2:-_SHOWN_PROMPTS] = [["(earlier prompts left out)"]]
    return "\n".join(line for turn in shown for line in turn)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--count", type=int, default=30)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    lines = (
        line for file in options.files for line in gzip.decompress(file.read_bytes()).split(b"\n")
    )
    sessions = [each for each in map(json.loads, filter(None, lines)) if cuts(each["steps"])]
    dice = random.Random(options.seed)
    with tempfile.TemporaryDirectory() as root, closing(App(Home(Path(root, "state")))) as app:
        app.core.settings.set("briefing.github", False)
        app.core.settings.set("recall.model", "")
        for number, session in enumerate(dice.sample(sessions, options.count), 1):
            steps = session["steps"][: dice.choice(cuts(session["steps"]))]
            offer = offer_after(app, make_repository(Path(root, str(number)).resolve()), steps)
            print(f"## {number}. Session {session['id']}, cut after step {len(steps)}\n")
            print(f"{account(steps)}\n\nOFFER:\n{offer}\n")


if __name__ == "__main__":
    main()
