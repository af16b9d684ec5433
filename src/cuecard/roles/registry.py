"""The roles: those in the store, and those that people keep by hand under `roles.dir`."""

import builtins
import os
from dataclasses import dataclass
from functools import partial

from cuecard.cards.store import CardStore
from cuecard.clock import from_epoch
from cuecard.errors import ConflictError, InvalidError, NotFoundError
from cuecard.masking import mask
from cuecard.roles import folder
from cuecard.roles.validation import is_role_id, normalise_name, role_id
from cuecard.schema.cards import Origin
from cuecard.schema.roles import Role, RolePolicy
from cuecard.settings import SettingsFile

_NAMES_IN_A_MESSAGE = 30


@dataclass(frozen=True, slots=True)
class _FolderState:
    persona: folder.File | None
    skills: tuple[folder.File, ...]
    role: Role | None


class Roles:
    """Finds and stores roles. A folder outranks a stored role of the same name."""

    def __init__(self, cards: CardStore, settings: SettingsFile) -> None:
        self._cards = cards
        self._store = cards.database
        self._settings = settings
        self._readings: dict[str, _FolderState] = {}

    def policy(self, role: str, project: str | None = None) -> RolePolicy:
        return self._settings.get(project).roles.of(role)

    def ids(self) -> builtins.list[str]:
        stored = {row[0] for row in self._store.rows("SELECT id FROM roles")}
        return sorted(stored.union(filter(is_role_id, folder.role_names(self._root))))

    def list(self) -> builtins.list[Role]:
        return [role for role in map(self.get, self.ids()) if role]

    def problems(self) -> builtins.list[str]:
        """Return what keeps `roles.dir`, or a folder in it, from holding roles."""
        root = self._root
        if root and not os.path.isdir(root):
            return [f"roles.dir names {root}, which is not a folder. Create it or change that."]
        return [
            f"The folder {name!r} in {root} cannot name a role. Use letters, digits, `_` and `-`."
            for name in folder.role_names(root)
            if not is_role_id(name)
        ]

    def get(self, role: str) -> Role | None:
        """Return the role with exactly this id, and update its skill cards from its folder."""
        return self._from_folder(role) or self._stored(role)

    def require(self, name: str) -> Role:
        """Return the role with this id, ignoring case if that names just one, or raise."""
        name = normalise_name(name)
        ids = self.ids()
        alike = [name] if name in ids else [i for i in ids if i.casefold() == name.casefold()]
        if len(alike) == 1 and (role := self.get(alike[0])):
            return role
        more = ", ..." if len(ids) > _NAMES_IN_A_MESSAGE else ""
        known = f"The roles are: {', '.join(ids[:_NAMES_IN_A_MESSAGE])}{more}."
        first = "Add the first with `cuecard role add ID --persona FILE`."
        raise NotFoundError(f"There is no role {name[:80]!r}. {known if ids else first}")

    def put(self, name: str, persona: str, origin: Origin = "user") -> Role:
        """Add a role or replace its persona, masked. An equal persona changes nothing."""
        name, persona = role_id(name), mask(persona).strip()
        if not persona:
            raise InvalidError("persona: it is empty. Describe the role in a sentence or more.")
        with self._store.write():
            known = self._editable(name)
            if known and known.persona == persona:
                return known
            return self._save(
                Role(
                    id=name,
                    persona=persona,
                    origin=origin,
                    proposed_persona=known.proposed_persona if known else None,
                    revision=known.revision + 1 if known else 1,
                    updated_at=self._cards.clock(),
                )
            )

    def restore(self, role: Role) -> Role:
        """Store a new role as an export had it, masked."""
        proposed = role.proposed_persona and mask(role.proposed_persona)
        texts = {"persona": mask(role.persona), "proposed_persona": proposed}
        return self._save(role.model_copy(update=texts | {"folder": None, "problems": []}))

    def propose(self, role: str, persona: str | None) -> Role:
        """Keep a persona aside for the user; None withdraws it."""
        with self._store.write():
            known = self._editable(role) or self.require(role)
            proposed = mask(persona) if persona else None
            # A new revision, so that nobody accepts a proposal that replaced the one they read.
            revision = known.revision + (proposed not in (None, known.proposed_persona))
            changes = {"proposed_persona": proposed, "revision": revision}
            return self._save(known.model_copy(update=changes))

    def remove(self, role: str) -> None:
        """Delete the persona. The cards stay, and belong to the next role of this name."""
        with self._store.write():
            self._editable(role)
            self._store.execute("DELETE FROM roles WHERE id = ?", (role,))

    @property
    def _root(self) -> str:
        return os.path.expanduser(self._settings.get().roles.dir)

    def _editable(self, role: str) -> Role | None:
        if file := folder.persona_file(self._root, role):
            raise ConflictError(f"The role {role} is kept by hand. Change {file.path} instead.")
        return self._stored(role)

    def _stored(self, role: str) -> Role | None:
        body = self._store.value("SELECT body FROM roles WHERE id = ?", (role,))
        return Role.model_validate_json(body) if body else None

    def _save(self, role: Role) -> Role:
        row = (role.id, role.model_dump_json())
        self._store.execute("INSERT OR REPLACE INTO roles VALUES (?, ?)", row)
        return role

    def _from_folder(self, name: str) -> Role | None:
        persona = folder.persona_file(self._root, name)
        skills = folder.skill_files(os.path.dirname(persona.path)) if persona else ()
        last = self._readings.get(name)
        if last and (last.persona, last.skills) == (persona, skills):
            return last.role
        # A folder that is away for now, such as on another branch, leaves its cards alone.
        if persona is None and self._stored(name) is None:
            return None
        mirror = partial(self._mirror, name, persona, skills)
        state = self._store.write_or_defer(mirror, key=("role folder", name))
        if state:
            return state.role
        return _read(name, persona, []) if persona else None

    def _mirror(
        self, name: str, persona: folder.File | None, skills: tuple[folder.File, ...]
    ) -> _FolderState:
        problems = folder.mirror_skills(self._cards, name, skills)
        state = _FolderState(persona, skills, _read(name, persona, problems) if persona else None)
        # The caller's own transaction may yet fail, and take the cards with it.
        self._store.after_commit(lambda: self._readings.update({name: state}))
        return state


def _read(name: str, file: folder.File, problems: list[str]) -> Role:
    try:
        persona = mask(file.text())
        if not persona:
            raise InvalidError(f"{file.path} is empty. Describe the role in it.")
    except InvalidError as error:
        persona, problems = "", [str(error), *problems]
    return Role(
        id=name,
        persona=persona,
        folder=os.path.dirname(file.path),
        problems=[problem.encode(errors="replace").decode() for problem in problems],
        updated_at=from_epoch(file.stamp.modified_ns / 1e9),
    )
