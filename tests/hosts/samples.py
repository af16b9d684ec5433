"""Hook payloads captured from the real hosts."""

import json
from pathlib import Path

from cuecard import hosts

PAYLOADS = Path(__file__).parents[1] / "payloads"
HOOK_PAYLOADS = sorted(
    f"{path.parent.name}/{path.stem}"
    for path in PAYLOADS.glob("*/*.json")
    if not path.name.startswith(("mcp-", "transcript-"))
)


def load(sample):
    payload = json.loads((PAYLOADS / f"{sample}.json").read_text())
    # Our OpenCode plugin adds the folder to what the host gives it.
    return {"cwd": "/home/dev/project"} | payload if sample.startswith("opencode/") else payload


def parsed(sample, markers=(), **changes):
    """The event as the hook that `init` wrote for it would send it."""
    host, name = sample.split("/")
    host = "claude" if name.endswith("via-claude-settings") else host
    return hosts.parse(host, load(sample) | changes, name.split("-")[0], frozenset(markers))
