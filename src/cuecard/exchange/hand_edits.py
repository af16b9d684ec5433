"""Tells whether an exported file holds anything that the store lacks, and so must stay."""

import hashlib
import os
from pathlib import Path

from cuecard.cards.store import CardStore, masked, validated
from cuecard.errors import InvalidError
from cuecard.exchange import parsing
from cuecard.exchange.fields import normalise_fields
from cuecard.exchange.reading import Fields, Skip, SourceReading
from cuecard.exchange.source_items import SourceItems, digests_of, revision_label

_RECORDS = ("projects", "role", "consolidation", "run")


class HandEdits:
    def __init__(self, cards: CardStore, root: str) -> None:
        self._cards = cards
        self._root = root
        self._items = SourceItems(cards.database)

    def is_in_store(self, file: Path, fields: Fields) -> bool:
        """Return True if replacing this exported card loses nothing. Raises `InvalidError`."""
        given, _ = normalise_fields(fields, None)
        if not {"id", "revision"} <= given.keys():
            return False
        written, card = validated(given), self._cards.get(given["id"])
        if card is None:
            return bool(self._cards.purged_among([written.id]))
        digests = digests_of(written)
        if digests == digests_of(card):
            return True
        item = self._items.get(card.shelf, self._source(file), card.id)
        if item and item.label == revision_label(written):
            return item.digests == digests
        # A value that is changed back by hand is that of a revision before the file's own.
        since = [old for old in self._cards.history(card.id) if old.revision >= written.revision]
        return any(digests in (digests_of(old), digests_of(masked(old))) for old in since)

    def first_in_lines(self, file: Path, records: list[Fields]) -> str:
        """Return the place of the first line of a JSON Lines file that must stay, or "".

        `records` are those that an export would write now.
        """
        sql = "SELECT content FROM exported_files WHERE path = ?"
        last = self._cards.database.value(sql, (_path_digest(file),))
        is_as_written = last == _content_digest(file)
        # After an import of an edit, the content that we wrote is itself a change by hand.
        if is_as_written and not self._items.has_source(self._source(file)):
            return ""
        for line in parsing.json_lines(SourceReading(file, self._root), file):
            if isinstance(line, Skip):
                return line.where
            where, fields = line
            try:
                if "record" in fields:
                    # A run has no revisions by which to judge a file that was written elsewhere.
                    is_ours = is_as_written or (
                        fields in records if last else fields["record"] in _RECORDS
                    )
                else:
                    unknown = normalise_fields(fields, None)[1]
                    is_ours = not unknown and self.is_in_store(file, fields)
            except InvalidError:
                is_ours = False
            if not is_ours:
                return where
        return ""

    def record_written(self, file: Path) -> None:
        sql = "INSERT OR REPLACE INTO exported_files VALUES (?, ?)"
        self._cards.database.execute(sql, (_path_digest(file), _content_digest(file)))

    def _source(self, file: Path) -> str:
        return SourceReading(file, self._root).source(file)


def _path_digest(file: Path) -> str:
    return hashlib.sha256(os.fsencode(file)).hexdigest()


def _content_digest(file: Path) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()
