"""Takes a shared folder's changes into the store, without losing a change that was made here."""

import os
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any

from cuecard.cards.authoring import acceptance, is_unshared, proposal_draft
from cuecard.cards.identity import derived_id, text_key
from cuecard.errors import InvalidError
from cuecard.masking import excerpt
from cuecard.schema.cards import Card
from cuecard.schema.team import CONFLICT_SOURCE
from cuecard.sharing import cardtext
from cuecard.sharing.cardtext import FileCard, content, digest
from cuecard.sharing.folder import Folder
from cuecard.sharing.state import SeenFile, SharedCard
from cuecard.team import content as team
from cuecard.team.reconcile import merge
from cuecard.textfile import decode

_MOST_FILE_BYTES = 1024 * 1024
_PROBLEM_CHARS = 200
_ID_TAKEN = "A draft or a personal card has its id on this machine."


def read_file(folder: Folder, name: str) -> tuple[str, list[FileCard]]:
    """Return a file's blob and its card, or both sides of its conflict. Raises `InvalidError`."""
    try:
        with folder.path_of(name).open("rb") as file:
            data = file.read(_MOST_FILE_BYTES + 1)
    except OSError as error:
        raise InvalidError(f"It cannot be read: {error.strerror}.") from None
    if len(data) > _MOST_FILE_BYTES:
        raise InvalidError("It has over 1 MB, which is too much for a card. Split it.")
    texts, now = cardtext.sides_of(decode(data, "It")), folder.cards.clock()
    return cardtext.blob_of(data), [cardtext.parse(text, name, folder.shelf, now) for text in texts]


class Incoming:
    """Reads the files that have changed since the last round.

    `team_versions` gives the versions of a card that team sync has been through, as its digests.
    """

    def __init__(self, folder: Folder, team_versions: Callable[[str], Collection[str]]) -> None:
        self._folder = folder
        self._cards = folder.cards
        self._state = folder.state
        self._team_versions = team_versions
        self._stamps: dict[str, str] = {}

    def take(self, stamps: dict[str, str]) -> None:
        folder, self._stamps = self._folder, stamps
        known = folder.files
        changed = [
            name for name in stamps if name not in known or known[name].stamp != stamps[name]
        ]
        # A copy of a file has its id too. The first to be read keeps it, so copies go last.
        for name in sorted(changed, key=lambda name: (name not in known, len(name), name)):
            folder.give_way()
            self._file(known.get(name, SeenFile(name)), stamps[name])
        missing = [file for file in known.values() if file.name not in stamps]
        if changed or any(not file.absence for file in missing):
            for file in missing:
                folder.give_way()
                self._missing(file)
        if folder.counts:
            self._drop_settled_conflicts()

    def _file(self, before: SeenFile, stamp: str) -> None:
        seen = replace(before, stamp=stamp, problem="", absence="")
        try:
            blob, sides = read_file(self._folder, before.name)
            if blob != before.blob or before.absence or before.problem:
                seen = self._card(replace(seen, blob=blob), sides)
        except InvalidError as error:
            seen = replace(seen, problem=excerpt(str(error), _PROBLEM_CHARS))
            self._folder.counts["unreadable"] += seen.problem != before.problem
        self._folder.remember(seen)

    def _card(self, before: SeenFile, sides: list[FileCard]) -> SeenFile:
        """Apply a file's card to the store, and return what to remember of the file."""
        theirs, given_id = sides[0].card, sides[0].card.id
        if before.card and before.given_id == given_id:
            card_id = before.card
        else:
            card_id = self._id_here(theirs, before.name)
            if self._is_copy(card_id, before.name):
                if "conflict" in before.name.lower() and (ours := self._cards.get(card_id)):
                    # Dropbox and Syncthing keep the losing side of a conflict in such a copy.
                    self._propose(ours, _differences(ours, theirs))
                    return SeenFile(before.name, before.stamp, before.blob)
                card_id = derived_id("shared", before.name)
            if before.card and before.card != card_id:
                self._missing(before)
            before = SeenFile(before.name, before.stamp, before.blob)
        seen = replace(before, card=card_id, given_id=given_id, is_note=sides[0].is_note, draft="")
        theirs, ours = theirs.model_copy(update={"id": card_id}), self._cards.get(card_id)
        if ours is None:
            if self._cards.purged_among([card_id]):
                return seen
            ours = self._add(theirs, before.blob)
        elif ours.shelf != self._folder.shelf:
            return seen
        elif is_unshared(ours):
            raise InvalidError(_ID_TAKEN)
        if len(sides) > 1:
            return replace(seen, draft=self._conflict(ours, theirs, sides[1].card))
        if before.draft and _is_waiting(self._cards.get(before.draft)):
            self._cards.revise(before.draft, {"status": "retired"})  # It was settled in git.
        self._update(ours, theirs, before)
        return replace(seen, digest=digest(theirs))

    def _id_here(self, theirs: Card, name: str) -> str:
        """Return the id that a new file's card has in this store."""
        holder = self._cards.get(theirs.id)
        if holder:
            is_ours = holder.shelf == theirs.shelf
            return theirs.id if is_ours else derived_id(theirs.shelf, theirs.id)
        # Two people may have saved or imported the same rule.
        for twin in self._cards.with_summary(theirs.shelf, theirs.summary):
            is_same = text_key(twin) == text_key(theirs) and twin.status == "active"
            if is_same and not is_unshared(twin) and not self._is_copy(twin.id, name):
                return twin.id
        return theirs.id

    def _is_copy(self, card_id: str, name: str) -> bool:
        """Return True if another file that is there holds the card."""
        return any(other != name and other in self._stamps for other in self._folder.names[card_id])

    def _add(self, card: Card, blob: str) -> Card:
        with self._cards.database.write(flush=False):
            self._state.save_cards([SharedCard(card.id, digest(card), blob)])
            self._folder.counts["new"] += card.status == "active"
            return self._cards.put(card)

    def _update(self, ours: Card, theirs: Card, before: SeenFile) -> None:
        last = self._state.card(ours.id)
        if digest(theirs) == digest(ours):
            made_here = last.made_here and last.digest == digest(ours)
            settled = SharedCard(ours.id, digest(ours), before.blob, made_here)
            if not (made_here and last.is_due):
                self._state.save_cards([settled])
            # Reading back what was written here must accept nothing.
            if before.is_note or not made_here:
                self._cards.revise(ours.id, _authority(ours, theirs))
        elif digest(theirs) != before.digest and not self._is_behind(ours, theirs, before, last):
            kept, lost = _merge(ours, theirs, self._ancestor(ours, before, last))
            self._store(ours, theirs, kept, SharedCard(ours.id, blob=before.blob), last.is_due)
            self._propose(ours, lost)

    def _is_behind(self, ours: Card, theirs: Card, before: SeenFile, last: SharedCard) -> bool:
        """Return True if the file only shows an earlier version, and nobody changed it back."""
        in_team = self._team_versions(ours.id)
        earlier = digest(theirs) in map(digest, self._cards.history(ours.id))
        if not (earlier or (team.digest(theirs) in in_team and _differ_for_team(ours, theirs))):
            return False
        if before.digest != digest(ours):
            return True
        # Other people's versions follow the checkout, unless the team would get each switch.
        follows_the_user = last.made_here or bool(in_team)
        standing = self._folder.commits.standing
        return follows_the_user and standing(before.name, last.blob) == "elsewhere"

    def _ancestor(self, ours: Card, before: SeenFile, last: SharedCard) -> Card | None:
        """Return the version that the file's change was made on, or None if that is unknown."""
        is_new_here = not last.digest and ours.origin not in ("teammate", "import")
        if before.digest == digest(ours) or not (last.is_due or last.made_here or is_new_here):
            return ours
        earlier = {digest(old): old for old in (*self._cards.history(ours.id), ours)}
        if last.blob and self._folder.commits.standing(before.name, last.blob) == "in_history":
            return earlier.get(last.digest)
        return earlier.get(before.digest or (last.digest if last.is_due else ""))

    def _store(
        self, ours: Card, theirs: Card, kept: dict[str, Any], settled: SharedCard, is_due: bool
    ) -> None:
        """Store the file's version, and on top of it what is `kept` of ours."""
        credit = ("origin", "author", "said", "accepted")
        is_reworded = (ours.summary, ours.detail) != (theirs.summary, theirs.detail)
        taken = content(theirs)
        if is_reworded:
            taken |= {name: getattr(theirs, name) for name in credit}
        else:
            taken |= _authority(ours, theirs)
        if "summary" in kept:
            kept = kept | {name: getattr(ours, name) for name in credit}
        with self._cards.database.write(flush=False):
            self._cards.revise(ours.id, taken, based_on=ours.revision)
            merged = self._cards.revise(ours.id, kept)
            # What is kept was written to another branch already, unless it is due.
            settled = replace(settled, digest=digest(theirs if is_due else merged))
            self._state.save_cards([replace(settled, made_here=bool(kept))])
        is_retired = ours.status == "active" and merged.status != "active"
        self._folder.counts["retired" if is_retired else "edited"] += 1

    def _conflict(self, ours: Card, one: Card, other: Card) -> str:
        """Take what git has merged, and return the draft that holds the side that is not ours."""
        disputed = set(_differences(one, other))
        if disputed & {"summary", "detail"}:
            disputed |= {"summary", "detail"}
        agreed = {n: value for n, value in _differences(ours, one).items() if n not in disputed}
        last = self._state.card(ours.id)
        if agreed and not last.is_due:
            with self._cards.database.write(flush=False):
                ours = self._cards.revise(ours.id, agreed, based_on=ours.revision)
                self._state.save_cards([replace(last, digest=digest(ours))])
        drafts = [self._propose(ours, _differences(ours, side)) for side in (one, other)]
        return next(filter(None, drafts), "")

    def _propose(self, card: Card, changes: dict[str, Any]) -> str:
        """Keep changes as a draft for `review`, unless one has them. Return the draft's id."""
        if not changes:
            return ""
        now = self._cards.clock()
        draft = proposal_draft(card, changes, now, source=CONFLICT_SOURCE, supersedes=None)
        for other in self._cards.proposals_for(card.shelf, [card.id]):
            if other.status == "draft" and content(other) == content(draft):
                return other.id
        self._folder.counts["conflicts"] += 1
        return self._cards.put(draft).id

    def _missing(self, file: SeenFile) -> None:
        """Retire the card of a file that somebody deleted, but not of one on another branch."""
        folder, card = self._folder, self._cards.get(file.card)
        if card is None or card.shelf != folder.shelf or self._is_copy(file.card, file.name):
            return folder.forget(file)
        if file.absence == "deleted":
            return None
        gone = replace(file, stamp="", problem="", draft="", absence="away")
        last = self._state.card(card.id)
        if card.status == "active" and not last.is_due and os.path.isdir(folder.path):
            standing = folder.commits.standing(file.name)
            if standing == "in_history" or (standing == "uncommitted" and not file.absence):
                with self._cards.database.write():
                    card = self._cards.revise(card.id, {"status": "retired"})
                    self._state.save_cards([SharedCard(card.id, digest(card))])
                gone = replace(gone, digest=digest(card), absence="deleted")
                folder.counts["retired"] += 1
        return folder.remember(gone) if gone != file else None

    def _drop_settled_conflicts(self) -> None:
        """Erase each conflict's draft whose change the folder has now made."""
        for draft in self._cards.newest([self._folder.shelf], status="draft"):
            if draft.source == CONFLICT_SOURCE and draft.proposal:
                target = self._cards.get(draft.proposal.card)
                now = target.model_dump(mode="json") if target else {}
                if all(now.get(name) == value for name, value in draft.proposal.changes.items()):
                    self._cards.purge(draft.id)


def _authority(ours: Card, theirs: Card) -> dict[str, Any]:
    """Return the changes by which a file makes a rule of a card that has the same words."""
    if theirs.accepted:
        return acceptance(ours)
    return {"said": theirs.said} if theirs.said and not ours.is_rule else {}


def _is_waiting(draft: Card | None) -> bool:
    return draft is not None and draft.status == "draft"


def _differences(card: Card, other: Card) -> dict[str, Any]:
    return {name: value for name, value in content(other).items() if value != getattr(card, name)}


def _differ_for_team(card: Card, other: Card) -> bool:
    return team.digest(card) != team.digest(other)


def _merge(
    ours: Card, theirs: Card, ancestor: Card | None
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return our changes that fit on top of theirs, and those that conflict with theirs."""
    kept, lost = merge(ours, theirs, ancestor)
    if ours.guard != theirs.guard and (ours.guard != ancestor.guard if ancestor else ours.guard):
        kept["guard"] = ours.guard
    return kept, lost
