"""Guards stop a matching command or edit once. The same call again, in that turn, goes through."""

import shlex
import threading
from collections.abc import Iterator
from functools import partial

from cachetools import LRUCache

from cuecard.cards.checkouts import parts_of
from cuecard.cards.derivation import avoided_commands
from cuecard.cards.matches import Matched
from cuecard.context.cues import Cue
from cuecard.context.eligibility import choose
from cuecard.context.engine import Engine
from cuecard.context.sections import Block, SectionInput
from cuecard.context.text import guard_forms, one_line
from cuecard.schema.activity import AgentContext
from cuecard.schema.cards import Card, Origin
from cuecard.shell.commands import read, written_paths
from cuecard.shell.jobs import job_of

_MAX_REMEMBERED = 2000
_MOST_GUARDS = 3
_STOPPED = (
    "Cuecard: the user's guard stopped this call before it ran. Do as the reason above says. If"
    " it does not apply here, repeat the call unchanged and it will go through."
)
_HARMLESS = ("look", "test", "lint", "build")


def guard_advice(card: Card, origin: Origin) -> str:
    """Return how to make a rule a guard, if its reminder would come after the harm, or else ""."""
    if card.guard or card.status != "active" or not card.speaks_for_user:
        return ""
    avoided = avoided_commands(card)
    risky = [text for text in card.on_command if avoided or not _is_harmless(text)]
    if not (commands := risky or ([] if card.matches else avoided)):
        return ""
    command = one_line(commands[0], 100)
    late = f"A reminder on `{command}` reaches the agent only after the command has run."
    if origin != "user":
        if not card.said:
            return ""
        needs = "guard=true" if risky else "on_command and guard=true"
        return f"{late} If it must not run unwarned, repeat this call with {needs}."
    matches = [] if risky else [word for text in commands for word in ("--on-command", text)]
    step = shlex.join(["cuecard", "edit", card.id, *matches, "--guard"])
    return f"{late} To stop it once beforehand, run: {step}"


def _is_harmless(pattern: str) -> bool:
    return all(job_of(command).purpose in _HARMLESS for command in read(pattern))


class Guards:
    """The section whose text is the reason for stopping a call."""

    def __init__(self, engine: Engine) -> None:
        self._matcher, self._additions = engine.matcher, engine.additions
        self._eligibility = engine.eligibility
        self._lock = threading.Lock()
        self._stopped: LRUCache[int, None] = LRUCache(_MAX_REMEMBERED)

    def __call__(self, inputs: SectionInput) -> Block | None:
        cue, context = inputs.cue, inputs.cue.context
        if not inputs.settings.capture.enabled:
            return None
        guards = list({match.card.id: match.card for match in self._matching(cue)}.values())
        if not guards or (context and self._is_repeat(cue, context)):
            return None
        candidates = [(card, choose(card, "guard", "stopped the call")) for card in guards]
        items = self._eligibility.items(candidates, cue, _MOST_GUARDS)
        for item in items:
            item.forms = guard_forms(item.card, item.forms) if item.card else item.forms
        return Block("", items, closing=_STOPPED)

    def _is_repeat(self, cue: Cue, context: AgentContext) -> bool:
        """Note that the call is stopped, and return True if it was already in this turn."""
        turn = (context.session, context.agent, context.turn)
        key = hash((turn, cue.command.strip(), cue.paths, cue.edits))
        with self._lock:
            was_stopped = key in self._stopped
            self._stopped[key] = None
        return was_stopped

    def _matching(self, cue: Cue) -> Iterator[Matched]:
        cwd, added = cue.workspace.cwd, self._additions.of(cue)
        tool = cue.event.tool if cue.event else None
        is_edit = tool.kind == "edit" if tool else bool(cue.edits)
        # Reading a guarded file is no mistake.
        written = cue.paths if is_edit else written_paths(cue.command, cwd)
        for part in parts_of(cue.workspace, cue.command):
            find = partial(self._matcher.find, part.shelves, root=part.root, cwd=cwd)
            found = find(command=part.command) if cue.command else []
            found = [match for match in found if match.on == "command"]
            found += find(paths=written, additions=added) if written or added else []
            yield from (match for match in found if match.card.guard)
