"""Reads a cue for a role: whether its policy covers the cue, and which text is scored."""

from collections.abc import Iterator, Mapping

from cuecard.context.cues import Cue
from cuecard.context.sections import SectionInput
from cuecard.edge.markers import MARKER
from cuecard.schema.roles import Role, RoleCue, RolePolicy
from cuecard.text import head_and_tail

_TAIL_CHARS = 800
_DEEPEST = 6


def role_and_policy(inputs: SectionInput) -> tuple[Role, RolePolicy] | None:
    """Return the cue's role and its policy, or None if the policy leaves this cue out."""
    cue = inputs.cue
    if cue.role is None:
        return None
    policy = inputs.settings.roles.of(cue.role.id)
    # Some hosts carry the start of a session only with its first prompt.
    starts = inputs.policy.briefs and "session_start" in policy.cues
    return (cue.role, policy) if starts or _role_cue(cue) in policy.cues else None


def _role_cue(cue: Cue) -> RoleCue:
    if cue.kind == "session_start" or cue.kind == "prompt" or cue.kind == "message":
        return cue.kind
    is_after = cue.event.moment == "after_tool" if cue.event else bool(cue.output)
    return "after_tool" if is_after else "before_tool"


def is_entry(cue: Cue) -> bool:
    """Return True for a session's start, a prompt or a message, and False for a tool call."""
    return cue.kind in ("session_start", "prompt", "message")


def text_to_score(cue: Cue, policy: RolePolicy) -> str:
    """Return the bounded text in which a role's keywords are looked for."""
    if _role_cue(cue) not in policy.cues:
        return ""
    if is_entry(cue):
        return MARKER.sub(" ", _clipped(cue.text, policy.input_chars))
    given, output = [cue.command, *cue.paths], cue.output
    if tool := cue.event and cue.event.tool:
        # Our own tools' results are cards, which would only call each other up.
        if tool.kind == "cuecard":
            return ""
        given = [tool.name if tool.kind == "other" else "", *_strings(tool.arguments, _DEEPEST)]
        # An edit's result repeats the whole file, which the agent has not just read.
        is_plain = tool.output or tool.kind in ("shell", "edit")
        output = tool.output if is_plain else "\n".join(_strings(tool.result, _DEEPEST))
    parts = (_clipped("\n".join(given), policy.input_chars), _clipped(output, policy.output_chars))
    # The folders above the project are in every path, and say nothing about this call.
    root = cue.workspace.root
    return "\n".join(parts).replace(root, " ") if len(root) > 1 else "\n".join(parts)


def _clipped(text: str, limit: int) -> str:
    return head_and_tail(text, limit - _TAIL_CHARS, _TAIL_CHARS, whole_words=True)


def _strings(value: object, depth: int) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif depth and isinstance(value, Mapping | list):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _strings(item, depth - 1)
