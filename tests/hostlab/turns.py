"""One turn of the scripted model, before it is put in a model API's format."""

import re
from dataclasses import dataclass


class ScriptError(Exception):
    """A step cannot be played, or the host cannot be prepared."""


@dataclass(frozen=True)
class Call:
    """A tool call in a host's own vocabulary. A str `args` is a free-form tool input."""

    name: str
    args: dict | str
    namespace: str | None = None


@dataclass(frozen=True)
class Turn:
    """The call to make or, without one, the text to say."""

    call: Call | None
    text: str
    input_tokens: int = 10


def mcp_call(step, offered):
    """Find the step's TOOL or SERVER/TOOL among the names that a host offered to the model."""

    def plain(name):
        return "_" + re.sub(r"[^A-Za-z0-9]+", "_", name)

    names = sorted(set(offered))
    found = [name for name in names if plain(name).endswith(plain(step.target))]
    if len(found) != 1:
        raise ScriptError(f"MCP tool {step.target!r} matches {len(found)} of {names}")
    return Call(found[0], step.args)
