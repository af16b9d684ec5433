"""Anthropic's Messages API, which Claude Code, Copilot CLI and OpenCode all speak."""

import json
import uuid
from itertools import takewhile

from tests.hostlab.steps import SUBAGENT_TASK


def classify(path, body):
    if not path.endswith("/messages"):
        return None
    # A compaction request still offers the tools; only its wording gives it away.
    if "<summary> block" in json.dumps(body["messages"][-1]):
        return "compaction"
    if not body.get("tools"):
        return "side"
    opening = list(takewhile(lambda message: message["role"] != "assistant", body["messages"]))
    return "subagent" if SUBAGENT_TASK in json.dumps(opening) else "main"


def tool_names(body):
    return [tool["name"] for tool in body["tools"]]


def reply(path, body, turn):
    usage = {"input_tokens": turn.input_tokens, "output_tokens": 5}
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant"}
    message |= {"model": body.get("model", "mock"), "usage": usage}
    if call := turn.call:
        use = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex[:24]}", "name": call.name}
        start, block = {**use, "input": {}}, {**use, "input": call.args}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call.args)}
    else:
        start, block = {"type": "text", "text": ""}, {"type": "text", "text": turn.text}
        delta = {"type": "text_delta", "text": turn.text}
    stop = "tool_use" if call else "end_turn"
    if not body.get("stream"):
        return {**message, "content": [block], "stop_reason": stop}
    return [
        {"type": "message_start", "message": {**message, "content": []}},
        {"type": "content_block_start", "index": 0, "content_block": start},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ]
