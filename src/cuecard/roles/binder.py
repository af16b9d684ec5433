"""Binds sessions to roles, whether a marker or a command asks, and has the model told."""

from dataclasses import dataclass

from cuecard.context.ledger import Ledger
from cuecard.context.text import one_line
from cuecard.core import HookCall
from cuecard.edge.markers import find_markers
from cuecard.errors import CuecardError
from cuecard.roles.bindings import Announcements, Bindings, RequiredReads
from cuecard.roles.registry import Roles
from cuecard.roles.text import PERSONA_KEY, drop_persona
from cuecard.schema.events import Reply
from cuecard.schema.roles import Binding
from cuecard.storage.faults import explain

_MESSAGE_BYTES = 1200


@dataclass
class Binder:
    roles: Roles
    bindings: Bindings
    ledger: Ledger
    reads: RequiredReads
    announcements: Announcements

    def bind(self, session: str, name: str) -> Binding:
        role, before = self.roles.require(name), self.bindings.get(session)
        binding = self.bindings.put(session, role.id)
        if before.role and before.role != role.id:
            self._leave(session, before.role)
        self.ledger.remove(session, PERSONA_KEY)
        return binding

    def unbind(self, session: str) -> Binding:
        """Unbind a session, and return the binding that it had."""
        before = self.bindings.get(session)
        if before.role:
            self.bindings.remove(session)
            self._leave(session, before.role)
        return before

    def observe(self, hook: HookCall) -> Reply | None:
        """Carry out a marker that the user typed, or bind a fork like its parent."""
        event = hook.event
        role = self.bindings.role_of(event.parent) if event.parent else None
        if role and not self.bindings.role_of(event.session):
            self.bindings.put(event.session, role)
        if not event.from_user or event.agent or not find_markers(event.prompt):
            return None
        if not (markers := find_markers(event.typed)):
            return Reply(
                notice="Cuecard ignored a marker in what looks like pasted or generated text."
                f" If it was yours, run `cuecard bind --session {event.session} --role ROLE`."
            )
        try:
            message = self._act(event.session, markers)
        except Exception as error:
            if not (known := error if isinstance(error, CuecardError) else explain(error)):
                raise
            message = f"The marker changed nothing. {known}"
        message = one_line(message, _MESSAGE_BYTES)
        self.announcements.add(event.session, f"{message} Tell the user so in a few words.")
        return Reply(notice=f"Cuecard: {message}")

    def _act(self, session: str, markers: list[tuple[str, str]]) -> str:
        if len(markers) > 1:
            return (
                f"The prompt has {len(markers)} markers, so nothing changed. Send one marker only."
            )
        action, name = markers[0]
        if action == "use":
            return f"This session is now bound to the role {self.bind(session, name).role}."
        if action == "off" and (role := self.unbind(session).role):
            return f"This session is no longer bound to the role {role}. Its knowledge is kept."
        if not (role := self.bindings.role_of(session)):
            return f"The session {session} is not bound to a role. [cue:use ROLE] binds it."
        if not self.roles.get(role):
            return f"The session {session} is bound to the role {role}, which no longer exists."
        if action == "refresh":
            self.ledger.remove(session, PERSONA_KEY)
            return f"The persona of the role {role} has been sent again."
        return f"The session {session} is bound to the role {role}."

    def _leave(self, session: str, role: str) -> None:
        # The model is told to drop them, so a return to this role must bring them anew.
        for key in (PERSONA_KEY, *self.reads.forget(session)):
            self.ledger.remove(session, key)
        self.announcements.add(session, drop_persona(role))
