"""One worktree's copy of a shared folder, as one round of reading and writing sees it."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path

from cuecard.cards.store import CardStore
from cuecard.sharing.commits import Commits
from cuecard.sharing.state import SeenFile, ShelfState


class Folder:
    def __init__(
        self, path: str, cards: CardStore, state: ShelfState, give_way: Callable[[], None]
    ) -> None:
        self.path = path
        self.cards = cards
        self.state = state
        self.shelf = state.shelf
        self.give_way = give_way
        self.commits = Commits(path)
        self.counts: Counter[str] = Counter()
        """What this round has done."""
        self.files = state.files(path)
        self.names: dict[str, set[str]] = defaultdict(set)
        """The files that have been seen to hold each card, by its id."""
        for file in self.files.values():
            self.names[file.card].add(file.name)

    def path_of(self, name: str) -> Path:
        return Path(os.path.join(self.path, name))

    def file_of(self, card_id: str) -> SeenFile | None:
        """Return the card's file, preferring one that is there."""
        files = [self.files[name] for name in sorted(self.names[card_id])]
        return min(files, key=lambda file: bool(file.absence), default=None)

    def remember(self, file: SeenFile) -> None:
        self.state.save_file(self.path, file)
        if earlier := self.files.get(file.name):
            self.names[earlier.card].discard(file.name)
        self.files[file.name] = file
        self.names[file.card].add(file.name)

    def forget(self, file: SeenFile) -> None:
        self.state.forget_file(self.path, file.name)
        self.names[self.files.pop(file.name).card].discard(file.name)
