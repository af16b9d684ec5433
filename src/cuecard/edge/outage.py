"""Builds the stub's only reply of its own: that a marker may have had no effect."""

import json

from .markers import CARD_ACTIONS, ROLE_ACTIONS, find_markers

_TEXT = (
    "Cuecard: the manager did not answer, so the marker in this prompt may have had no effect and"
    " no fresh context was injected. Tell the user to run `cuecard doctor` and then repeat it."
)


def marker_diagnostic(host: str, name: str, event: bytes) -> bytes:
    payload = json.loads(event)
    parts = payload["output"]["parts"] if host == "opencode" else [{"text": payload["prompt"]}]
    prompt = "\n".join(part.get("text", "") for part in parts if not part.get("synthetic"))
    is_subagents = any(payload.get(field) for field in ("agent_id", "parentAgentId"))
    markers = find_markers(prompt, ROLE_ACTIONS + CARD_ACTIONS)
    if not markers or is_subagents or "cursor_version" in payload:
        return b""
    if host == "copilot":
        return json.dumps({"additionalContext": _TEXT}).encode()
    if host == "opencode":
        return json.dumps({"context": _TEXT}).encode()
    output = {"hookEventName": name, "additionalContext": _TEXT}
    return json.dumps({"hookSpecificOutput": output}).encode()
