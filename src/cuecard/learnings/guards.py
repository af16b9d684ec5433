"""Guards stop a matching command or edit once. The same call again, in that turn, goes through."""

import threading
from collections.abc import Hashable

from cachetools import LRUCache

from cuecard.cards.matches import Matcher
from cuecard.context.eligibility import Eligibility, choose
from cuecard.context.sections import Block, SectionInput
from cuecard.context.text import guard_forms
from cuecard.schema.cards import USER_SHELF, Card, project_shelf
from cuecard.schema.events import ToolCall
from cuecard.schema.projects import Workspace
from cuecard.shell.commands import written_paths

_MAX_REMEMBERED = 2000
_MOST_GUARDS = 3
_STOPPED = (
    "Cuecard: the user's guard stopped this call before it ran. Do as the reason above says. If"
    " it does not apply here, repeat the call unchanged and it will go through."
)


class Guards:
    """The section whose text is the reason for stopping a call."""

    def __init__(self, matcher: Matcher, eligibility: Eligibility) -> None:
        self._matcher = matcher
        self._eligibility = eligibility
        self._lock = threading.Lock()
        self._stopped: LRUCache[int, None] = LRUCache(_MAX_REMEMBERED)

    def __call__(self, inputs: SectionInput) -> Block | None:
        cue, context = inputs.cue, inputs.cue.context
        if not (inputs.settings.capture.enabled and context and cue.event and cue.event.tool):
            return None
        turn = (context.session, context.agent, context.turn)
        guards = self._stopping(cue.event.tool, cue.workspace, turn)
        if not guards:
            return None
        candidates = [(card, choose(card, "guard", "stopped the call")) for card in guards]
        items = self._eligibility.items(candidates, cue, _MOST_GUARDS)
        for item in items:
            item.forms = guard_forms(item.card, item.forms) if item.card else item.forms
        return Block("", items, closing=_STOPPED)

    def _stopping(self, call: ToolCall, workspace: Workspace, turn: Hashable) -> list[Card]:
        """`turn` names the agent context and its turn."""
        guards = self._matching(call, workspace)
        if not guards:
            return []
        key = hash((turn, call.command.strip(), call.paths, call.edits))
        with self._lock:
            if key in self._stopped:
                return []
            self._stopped[key] = None
        return guards

    def _matching(self, call: ToolCall, workspace: Workspace) -> list[Card]:
        shelves = project_shelf(workspace.project), USER_SHELF
        root, cwd = workspace.root, workspace.cwd
        found, written = [], call.paths if call.kind == "edit" else ()
        if call.kind == "shell":
            matched = self._matcher.find(shelves, root=root, cwd=cwd, command=call.command)
            found = [match for match in matched if match.on == "command"]
            # Reading a guarded file is no mistake.
            written = tuple(written_paths(call.command, cwd))
        if written:
            found += self._matcher.find(shelves, root=root, cwd=cwd, paths=written)
        return list({match.card.id: match.card for match in found if match.card.guard}.values())
