"""A hook event and its reply, free of any host's field names."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

Moment = Literal[
    "session_start", "subagent_start", "prompt", "before_tool", "after_tool", "stop", "session_end"
]
StartSource = Literal["startup", "resume", "clear", "compact", "fork"]
ToolKind = Literal["shell", "read", "edit", "subagent", "cuecard", "other"]
Outcome = Literal["failed", "passed", "unknown"]


@dataclass(frozen=True, slots=True)
class Edit:
    """Text that an editing tool replaces in one file. `old` is empty when the host omits it."""

    path: str
    old: str
    new: str
    whole: bool = field(default=False, compare=False, kw_only=True)
    """`new` is the whole file, which may not exist yet."""
    may_create: bool = field(default=False, compare=False, kw_only=True)
    """It creates the file if that is missing, as appending does."""


@dataclass(frozen=True, slots=True)
class Addition:
    """What one tool call adds to one file."""

    path: str
    text: str
    """The lines that the file did not have."""
    is_new: bool


@dataclass(frozen=True, slots=True)
class Judgement:
    """Whether a shell command failed, going by its exit status and its output together."""

    outcome: Outcome = "unknown"
    error: str = ""
    """The line that says why it failed. Empty when none tells this failure from others."""
    other_errors: str = ""
    ending: str = ""
    """The end of the output. It is kept in memory only."""


@dataclass(frozen=True, slots=True)
class ToolCall:
    kind: ToolKind
    """`cuecard` is a call to one of our own MCP tools."""
    name: str
    """The host's name for the tool; for kind `cuecard`, our own, without the server's prefix."""
    id: str = ""
    arguments: Mapping[str, Any] = field(default_factory=dict)
    """For matching as a whole. Only the host's module knows what the keys mean."""
    command: str = ""
    paths: tuple[str, ...] = ()
    """Absolute paths that a reading or editing tool names."""
    edits: tuple[Edit, ...] = ()
    output: str = ""
    """Without the host's wrappers and exit code line."""
    result: object = field(default=None, compare=False)
    """The host's whole result, for matching as a whole where it has no plain `output`."""
    outcome: Outcome = "unknown"
    """As the host reports it. A pipe can hide a command's failure, so see `judgement`."""
    interrupted: bool = False
    judgement: Judgement = Judgement()
    """For a finished shell command. It is set once, before anything observes the event."""


@dataclass(frozen=True, slots=True)
class FileQuery:
    """Asks which instruction files a host loads. All paths are real and absolute."""

    root: str
    cwd: str
    source: str
    """The file that a card came from. Files that load on demand count only if near it."""
    opens_files: bool = True
    """False if the agent acts on a file without reading it, which loads nothing on demand."""


@dataclass(frozen=True, slots=True)
class LoadedFile:
    path: str
    most_bytes: int = 1024 * 1024
    most_lines: int | None = None
    includes: bool = False
    """The host also loads the files that it names with `@path`."""


@dataclass(frozen=True, slots=True)
class Traits:
    """How a host treats injected text, whatever the event."""

    limit_bytes: int = 10_000
    signals_compaction: bool = True
    names_subagents: bool = True
    """If not, a subagent's events are those between the start and the end of its tool call."""
    subagents_inherit: bool = False
    has_our_tools: bool = True
    """False behind another system's plugin, which registers no MCP server."""
    loads: tuple[str, ...] = ()
    """Unused, and kept for programs written against 0.1.0."""
    loaded_files: Callable[[FileQuery], Iterable[LoadedFile]] = lambda _: ()
    """Returns the instruction and memory files that the host surely reads by itself in a place."""
    cwd_follows_shell: bool = False
    """An event's folder moves with the agent's `cd`, so it need not be where the session began."""


@dataclass(frozen=True, slots=True)
class Event:
    host: str
    """The real caller, which may differ from the host whose settings named the hook."""
    name: str
    """The host's own name for the event."""
    moment: Moment
    session: str
    cwd: str
    traits: Traits = Traits()
    carries_context: bool = False
    """Whether context in the reply to this very event reaches the model."""
    can_deny: bool = False
    key: str = ""
    """Equal for two arrivals of one event within a few seconds, even in different shapes."""
    key_is_unique: bool = False
    """The key holds a call id or a time, so no other event has it, however alike."""
    agent: str = ""
    """The subagent's id; empty for the main agent."""
    agent_is_shared: bool = False
    """Several subagents run at once under this id, because the host does not tell them apart."""
    turn: str = ""
    source: StartSource = "startup"
    parent: str = ""
    """At the start of a fork, the session whose history it has copied, if that is known."""
    prompt: str = ""
    """The message, pasted text included. Capabilities see it without a host's or editor's text."""
    typed: str = ""
    """The words of the prompt that the user typed, which alone carry the user's authority.

    Empty where they cannot be told from the rest. `activity.typed.with_typed` sets it.
    """
    from_user: bool = True
    """False for text that the host itself sends as a prompt."""
    may_continue: bool = False
    """If this prompt directly follows a stop, a hook wrote it."""
    is_template: bool = False
    """The prompt is a command's template, with whatever the user typed somewhere inside it."""
    answer: str = ""
    tool: ToolCall | None = None
    at: datetime | None = None
    """When it happened, for an event read from history. None for a hook's, which happens now."""


@dataclass(frozen=True, slots=True)
class Reply:
    context: str = ""
    """For the model."""
    notice: str = ""
    """One line for the user."""
    denial: str = ""
    """The reason that the tool call must not run."""
