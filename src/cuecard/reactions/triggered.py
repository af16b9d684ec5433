"""The rules for reactions that nobody asked for: once a text, within the cap, while current."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

from cuecard.activity.trails import Trails
from cuecard.masking import excerpt
from cuecard.reactions.audiences import audience_for
from cuecard.reactions.models import ModelError
from cuecard.reactions.service import Reactions
from cuecard.reactions.subjects import Subject, digest
from cuecard.runs.lifecycle import Runs
from cuecard.schema.projects import Workspace
from cuecard.schema.reactions import Ask, Trigger

log = logging.getLogger(__name__)

_LONGEST_ARTIFACT = 4000
_PURPOSES: dict[Trigger, str] = {
    "copy": "Text in a user interface, which should be clear at a glance.",
    "docs": "Part of the documentation, which should be easy to follow.",
    "errors": "Error messages, which should say what went wrong and what to do next.",
    "commit": "A commit message, which should say what changed and why.",
    "pr": "A pull request's description, which should make the change easy to review.",
}


@dataclass(frozen=True, slots=True)
class Source:
    """The agent that wrote a text."""

    workspace: Workspace
    session: str
    agent: str = ""


@dataclass(frozen=True)
class Triggered:
    reactions: Reactions
    trails: Trails
    runs: Runs

    def admit(
        self, source: Source, subject: Subject, pieces: Mapping[str, str]
    ) -> Callable[[], None] | None:
        """Counts the text against the cap. Returns the slow part, if a model has to be asked."""
        project, history = source.workspace.project, self.reactions.history
        settings = self.reactions.settings.get(project)
        paused = self.reactions.settings.is_paused(project)
        if paused or subject.trigger not in settings.reactions.triggers:
            return None
        has_model = settings.reactions.has_model
        text, subject.pieces = _artifact(pieces)
        mark = digest(text if has_model else f"suggest {subject.trigger} {subject.place}")
        with self.reactions.activity.write():
            if history.was_asked(project, source.session, mark):
                return None
            if not history.take_from_cap(source.session, settings.reactions.cap):
                return None
            known = history.known(project, mark)
            kept = excerpt(text) if settings.activity.days else ""
            number = history.add(
                project, source.session, "asking" if has_model else "waiting", kept
            )
            # A suggestion is about the file, whatever becomes of this text.
            about = subject if has_model else Subject(trigger=subject.trigger, place=subject.place)
            history.tie_to(number, source.agent, about, mark)
            if known:
                history.answer(number, *known)
        if known or not has_model:
            return None
        goal = self._goal(source, subject.trigger)
        request = Ask(artifact=text, audience=audience_for(subject.trigger), goal=goal)
        return partial(self._ask, source, number, request)

    def drop_outdated(self, source: Source, at: Subject, keeps: Callable[[str], bool]) -> None:
        """`keeps` says of a piece's digest whether that text is still in the place."""
        for waiting in self.reactions.history.open_in(source.session):
            subject = waiting.subject
            same_place = (subject.trigger, subject.path) == (at.trigger, at.path)
            if same_place and not all(map(keeps, subject.pieces)):
                self.reactions.history.end(waiting.id, "dropped")

    def warm(self, workspace: Workspace) -> None:
        reactions, project = self.reactions, workspace.project
        triggers = reactions.settings.get(project).reactions.triggers
        try:
            for name in dict.fromkeys(map(audience_for, triggers)):
                with reactions.gateway.while_open():
                    audience = reactions.described(project, name)
                reactions.seat(reactions.gateway.line(project), workspace, audience)
        except ModelError as error:
            log.warning("The pool was not warmed: %s", error)

    def _ask(self, source: Source, number: int, request: Ask) -> None:
        try:
            reaction, cards = self.reactions.hear(source.workspace, request, triggered=True)
        except Exception as error:
            expected = isinstance(error, ModelError)
            log.warning("A reaction failed: %s", error, exc_info=not expected)
            cause = str(error) if expected else "This is a bug; see manager.log."
            self.reactions.history.end(number, "failed", cause)
            if not self.reactions.gateway.stopping.is_set():
                self.reactions.history.note_failure(source.session, cause)
        else:
            self.reactions.keep(number, reaction, cards)

    def _goal(self, source: Source, trigger: Trigger) -> str:
        parts = [_PURPOSES[trigger]]
        if run := self.runs.current(source.workspace, source.session):
            parts.append(f"The task: {excerpt(f'{run.task}. {run.objective}', 170)}")
        trail = self.trails.get(source.session, source.workspace.project)
        if trail and (prompt := trail.last_prompt or trail.goal):
            parts.append(f"The writer was told: {excerpt(prompt, 200)}")
        return " ".join(parts)


def _artifact(pieces: Mapping[str, str]) -> tuple[str, list[str]]:
    """As many pieces as fit, and their digests."""
    text = ""
    digests: list[str] = []
    for key, piece in pieces.items():
        if digests and len(text) + len(piece) > _LONGEST_ARTIFACT:
            break
        text += f"{piece}\n\n"
        digests.append(key)
    return excerpt(text, _LONGEST_ARTIFACT), digests
