"""The user's commands: one tool that carries them out, and prompts for hosts without files."""

from typing import Any, Literal

import mcp_types as types
from mcp import MCPError

from cuecard.core import Call
from cuecard.hosts.slash_commands import COMMANDS
from cuecard.manager.mcp.tool import Tool
from cuecard.schema.base import Request
from cuecard.slash.distil import distil
from cuecard.slash.review import review
from cuecard.slash.why import why


class Command(Request):
    name: Literal["review", "why", "distil"]
    about: str = ""


def _carry_out(call: Call, request: Command) -> dict[str, Any]:
    return {"review": review, "why": why, "distil": distil}[request.name](call, request.about)


COMMAND = Tool("command", "Only when the user asks for one of these.", Command, _carry_out)


async def list_prompts(_context: object, _page: object) -> types.ListPromptsResult:
    return types.ListPromptsResult(
        prompts=[
            types.Prompt(
                name=command.name,
                description=command.description,
                arguments=[types.PromptArgument(name="text", description=command.hint)]
                if command.hint
                else None,
            )
            for command in COMMANDS.values()
        ]
    )


async def get_prompt(_: object, wanted: types.GetPromptRequestParams) -> types.GetPromptResult:
    if wanted.name not in COMMANDS:
        message = f"There is no prompt {wanted.name[:60]!r}. Use: {', '.join(COMMANDS)}."
        raise MCPError(types.INVALID_PARAMS, message)
    text = COMMANDS[wanted.name].prompt((wanted.arguments or {}).get("text", ""))
    content = types.TextContent(type="text", text=text)
    return types.GetPromptResult(messages=[types.PromptMessage(role="user", content=content)])
