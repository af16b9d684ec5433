"""Hosts' JSON settings, which may already hold what the test installed."""

import contextlib
import json

import json5


def read_json(path):
    # Copilot CLI and Gemini CLI allow comments.
    return json5.loads(path.read_text()) if path.exists() else {}


@contextlib.contextmanager
def edit_json(path):
    data = read_json(path)
    yield data
    if data != read_json(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(data, indent=2) + "\n")
