"""The keyword half of the index: entries, their postings, and each shelf's term statistics."""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from cuecard.recall.entries import NewEntry
from cuecard.storage.database import IN_LIST, Database

_KEYS = "shelf || ':' || replace(terms, ' ', ' ' || shelf || ':')"
# Long cards hold more terms by chance, so the best of a wider set are taken after a discount.
_BY_WEIGHT = """
    SELECT number FROM (
        SELECT postings.rowid AS number, sum(wanted.value) AS weight
        FROM json_each(?1) AS wanted CROSS JOIN postings ON postings MATCH '"' || wanted.key || '"'
        GROUP BY 1 ORDER BY 2 DESC, 1 DESC LIMIT 3 * ?2
    ) CROSS JOIN entries USING (number) ORDER BY weight / (length + 2 * ?3) DESC, 1 DESC LIMIT ?2
"""
_FREQUENCIES = """
    SELECT json_group_object(value, cards)
    FROM json_each(?2) CROSS JOIN frequencies ON term = ?1 || value
"""
_HOLDERS = """
    SELECT json_group_object(wanted.value, json((
        SELECT json_group_array(rowid) FROM postings WHERE postings MATCH '"' || wanted.value || '"'
    ))) FROM json_each(?) AS wanted WHERE wanted.value IN (SELECT term FROM frequencies)
"""


@dataclass(frozen=True, slots=True)
class Corpus:
    """The shelves of one search, taken together."""

    shelves: list[int]
    cards: int
    mean_length: float


@dataclass(frozen=True, slots=True)
class Entry:
    number: int
    id: str
    shelf: int
    length: int
    terms: list[str]


class Keywords:
    """Reads and writes the entries, their postings and each shelf's term statistics.

    Rows go in and out as JSON, because one statement frees the interpreter lock for all its work.
    """

    def __init__(self, database: Database) -> None:
        self._database = database

    def corpus(self, shelves: Sequence[str]) -> Corpus:
        sql = f"SELECT number, cards, length FROM shelves WHERE name {IN_LIST} AND cards"
        rows = self._database.rows(sql, (json.dumps(list(shelves)),))
        cards, length = sum(row[1] for row in rows), sum(row[2] for row in rows)
        return Corpus([row[0] for row in rows], cards, max(length / max(cards, 1), 1))

    def frequencies(self, corpus: Corpus, terms: Collection[str]) -> Counter[str]:
        """Return how many cards hold each term."""
        wanted = _json(list(terms))
        counts: Counter[str] = Counter()
        for shelf in corpus.shelves:
            counts.update(json.loads(self._database.value(_FREQUENCIES, (f"{shelf}:", wanted))))
        return counts

    def with_any(self, corpus: Corpus, weights: Mapping[str, float], limit: int) -> list[int]:
        """Return the entries that hold the greatest weight of these terms."""
        wanted = {f"{shelf}:{term}": weights[term] for shelf in corpus.shelves for term in weights}
        rows = self._database.rows(_BY_WEIGHT, (_json(wanted), limit, corpus.mean_length))
        return [row[0] for row in rows]

    def holders(self, corpus: Corpus, terms: Collection[str]) -> dict[str, list[int]]:
        """Return the entries that hold each term."""
        keys = [f"{shelf}:{term}" for shelf in corpus.shelves for term in terms]
        found: dict[str, list[int]] = {}
        for key, numbers in json.loads(self._database.value(_HOLDERS, (_json(keys),))).items():
            found.setdefault(key.partition(":")[2], []).extend(numbers)
        return found

    def with_all(self, corpus: Corpus, terms: Collection[str], limit: int) -> list[int]:
        """Return the newest entries that hold every term."""
        sql = "SELECT rowid FROM postings WHERE postings MATCH ? ORDER BY rowid DESC LIMIT ?"
        return [row[0] for row in self._database.rows(sql, (_all_of(corpus, terms), limit))]

    def count_with_all(self, corpus: Corpus, terms: Collection[str]) -> int:
        sql = "SELECT count(*) FROM postings WHERE postings MATCH ?"
        return int(self._database.value(sql, (_all_of(corpus, terms),)))

    def entries(self, numbers: Iterable[int]) -> list[Entry]:
        sql = (
            "SELECT json_group_array(json_array(number, id, shelf, length, terms))"
            f" FROM entries WHERE number {IN_LIST}"
        )
        rows = json.loads(self._database.value(sql, (_json(list(numbers)),)))
        return [Entry(row[0], row[1], row[2], row[3], row[4].split()) for row in rows]

    def replace(self, ids: Sequence[str], entries: Sequence[NewEntry]) -> list[Entry]:
        """Make `entries` the only entries among `ids`. Returns the entries that went."""
        with self._database.write():
            sql = f"SELECT id, digest, number FROM entries WHERE id {IN_LIST}"
            held = {(row[0], row[1]): row[2] for row in self._database.rows(sql, (_json(ids),))}
            # A card whose text is unchanged keeps its entry, and so its vector.
            fresh = [entry for entry in entries if held.pop((entry.id, entry.digest), None) is None]
            gone = self.entries(held.values())
            if gone:
                self._remove(gone)
            if fresh:
                self._add(fresh)
        return gone

    def compact(self) -> None:
        """Merge all of FTS5's segments, which otherwise keep the terms of deleted entries."""
        self._database.execute("INSERT INTO postings (postings) VALUES ('optimize')")

    def merge_a_little(self) -> bool:
        """Merge some segments, and return False once one is left. That halves a lookup's time."""
        with self._database.write() as connection:
            before = connection.total_changes
            connection.execute("INSERT INTO postings (postings, rank) VALUES ('merge', -64)")
            return connection.total_changes - before > 1

    def _add(self, entries: Sequence[NewEntry]) -> None:
        shelves = {name: self._shelf_number(name) for name in {entry.shelf for entry in entries}}
        rows = [
            (e.number, e.id, shelves[e.shelf], e.digest, e.length, " ".join(e.terms))
            for e in entries
        ]
        columns = ", ".join(f"json_extract(value, '$[{place}]')" for place in range(6))
        execute = self._database.execute
        execute(f"INSERT INTO entries SELECT {columns} FROM json_each(?)", (_json(rows),))
        added = (entries[0].number,)  # Changes come in order, so no older entry is this high.
        execute("INSERT INTO unembedded SELECT number FROM entries WHERE number >= ?", added)
        execute(
            f"INSERT INTO postings (rowid, terms) SELECT number, {_KEYS} FROM entries"
            " WHERE number >= ?",
            added,
        )
        self._count(
            [Entry(e.number, e.id, shelves[e.shelf], e.length, e.terms) for e in entries], 1
        )

    def _remove(self, entries: Sequence[Entry]) -> None:
        numbers = (_json([entry.number for entry in entries]),)
        self._database.execute(
            f"INSERT INTO postings (postings, rowid, terms) SELECT 'delete', number, {_KEYS}"
            f" FROM entries WHERE number {IN_LIST}",
            numbers,
        )
        self._database.execute(f"DELETE FROM entries WHERE number {IN_LIST}", numbers)
        self._count(entries, -1)

    def _count(self, entries: Sequence[Entry], sign: int) -> None:
        for shelf in {entry.shelf for entry in entries}:
            own = [entry for entry in entries if entry.shelf == shelf]
            counts: Counter[str] = Counter()
            for entry in own:
                counts.update(set(entry.terms))
            terms = (f"{shelf}:", _json(counts))
            self._database.execute(
                "INSERT INTO frequencies SELECT ?1 || key, ?3 * value FROM json_each(?2) WHERE 1"
                " ON CONFLICT DO UPDATE SET cards = cards + excluded.cards",
                (*terms, sign),
            )
            if sign < 0:
                self._database.execute(
                    "DELETE FROM frequencies"
                    " WHERE cards = 0 AND term IN (SELECT ?1 || key FROM json_each(?2))",
                    terms,
                )
            self._database.execute(
                "UPDATE shelves SET cards = cards + ?, length = length + ? WHERE number = ?",
                (sign * len(own), sign * sum(entry.length for entry in own), shelf),
            )

    def _shelf_number(self, name: str) -> int:
        self._database.execute("INSERT OR IGNORE INTO shelves (name) VALUES (?)", (name,))
        return int(self._database.value("SELECT number FROM shelves WHERE name = ?", (name,)))


def _all_of(corpus: Corpus, terms: Collection[str]) -> str:
    """Return an FTS5 query for all the terms. They hold no quotation mark, so none is syntax."""
    return " OR ".join(
        "(" + " AND ".join(f'"{shelf}:{term}"' for term in terms) + ")" for shelf in corpus.shelves
    )


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
