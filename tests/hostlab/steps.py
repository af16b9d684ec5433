"""What the scripted model can do, in words that belong to no host."""

from dataclasses import dataclass, field

SUBAGENT_TASK = "HOSTLAB-SUBAGENT-TASK"


@dataclass(frozen=True)
class Step:
    kind: str
    target: str = ""
    old: str = ""
    new: str = ""
    args: dict = field(default_factory=dict)
    inner: tuple["Step", ...] = ()


def shell(command):
    return Step("shell", command)


def read(path):
    """Read a file. Paths in steps are relative to the project."""
    return Step("read", str(path))


def write(path, text):
    return Step("write", str(path), new=text)


def edit(path, old, new):
    """Replace whole lines. Claude Code wants the file to be read first."""
    return Step("edit", str(path), old=old, new=new)


def mcp(name, args=None):
    """Call an MCP tool, named TOOL or SERVER/TOOL."""
    return Step("mcp", name, args=args or {})


def tool(name, args=None):
    """Call any tool by the host's own name for it."""
    return Step("tool", name, args=args or {})


def subagent(*steps):
    """Start a subagent that plays `steps`. A string stands for a shell command."""
    return Step("subagent", inner=tuple(shell(s) if isinstance(s, str) else s for s in steps))


def compact():
    """Make Claude Code or Codex compact its context once the step before this one is done."""
    return Step("compact")
