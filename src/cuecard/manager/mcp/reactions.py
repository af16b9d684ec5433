"""The tool `ask`, and the same tool under Reason8's name."""

from dataclasses import replace
from typing import Any

from cuecard.manager.mcp.tool import Tool
from cuecard.operations import reactions
from cuecard.operations.app import App
from cuecard.operations.visits import Caller
from cuecard.schema.reactions import Ask

ASK_INSTRUCTIONS = (
    "Before you finish text that people will read (interface copy, docs, error messages, a pull"
    " request), call ask for a simulated audience's reaction, unless one has already arrived."
)
_ALWAYS = ("leaning", "why", "readers", "warm", "simulated")


def _ask(app: App, caller: Caller, request: Ask) -> dict[str, Any]:
    fields = reactions.ask(app, caller, request).model_dump(mode="json")
    return {name: value for name, value in fields.items() if value or name in _ALWAYS}


ASK = Tool(
    "ask",
    "Get a simulated audience's leaning and reasons on text that people will read. artifact is the"
    " text; versus is another version to compare it with.",
    Ask,
    _ask,
    read_only=True,
)
REASON8_TOOLS = (replace(ASK, name="reason8_ask"),)
