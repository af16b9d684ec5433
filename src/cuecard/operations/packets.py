"""The context for a message that is sent to a role from outside a host."""

from dataclasses import replace

from cuecard.context import policies
from cuecard.context.cues import Cue
from cuecard.context.role_text import whole_form
from cuecard.context.text import CARD_PATH
from cuecard.errors import UnavailableError
from cuecard.operations.access import api_base, role_of, unpaused_workspace
from cuecard.operations.app import App
from cuecard.operations.visits import Caller
from cuecard.schema.roles import Deliver, Packet, RequiredRead, Role


def deliver(app: App, caller: Caller, name: str, request: Deliver) -> Packet:
    """The message itself is not in the text: the sender passes both on."""
    workspace = unpaused_workspace(app, caller)
    role = role_of(app, caller, name)
    cue = with_role(app, caller, Cue("message", workspace, text=request.message), role)
    composed = app.engine.compose(cue, policies.MESSAGE)
    if not composed.text and composed.steps.errors:
        raise UnavailableError(composed.steps.errors[0])
    reads = [
        RequiredRead(
            id=card.id,
            kind=card.kind,
            title=card.summary,
            focus=card.focus,
            path=CARD_PATH + card.id,
            reason=choice.reason,
            score=choice.score,
            whole=not item.shortened and whole_form(card, app.clock()) is not None,
        )
        for item in composed.items.get("required_reads", [])
        if (card := item.card) and (choice := item.choice)
    ]
    return Packet(role=role.id, text=composed.text, required_reads=reads, api_base=cue.api_base)


def with_role(app: App, caller: Caller, cue: Cue, role: Role) -> Cue:
    """An agent gets its session's token, because the role's would outlast its binding."""
    if caller.origin == "agent":
        return replace(cue, role=role, api_base=api_base(app, caller.session))
    token = app.packet_tokens.issue(role.id, cue.workspace.project)
    return replace(cue, role=role, api_base=f"{app.url}/t/{token}" if app.url else "")
