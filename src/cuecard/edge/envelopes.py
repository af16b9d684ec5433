"""Takes a message out of what hosts, editors and other agents put around it."""

import re

_OPENING = re.compile(r"<([a-z]+(?:[-_][a-z]+)+)(?:\s[^<>]*)?>")
_HOST_PROMPTS = ("<task-notification>", "<hook_prompt", "Stop hook feedback:", "[SYSTEM")


def unwrapped(prompt: str) -> str:
    """Return the user's message in a prompt, or "" if it holds none."""
    if prompt.startswith(_HOST_PROMPTS):
        return ""
    rest = prompt.strip()
    while opening := _OPENING.match(rest):
        rest = rest.partition(f"</{opening[1]}>")[2].strip()
    if rest.startswith("# Context from my IDE setup:"):
        rest = rest.rpartition("## My request for Codex:")[2].strip()
    return rest
