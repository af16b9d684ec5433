"""The keyword half of the index: what is stored of a card, and how entries are found by terms."""

import hashlib
import json
import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from cuecard.recall.terms import everyday_terms, terms_of
from cuecard.schema.cards import Card
from cuecard.storage.database import IN_LIST, Database

# Past this many terms only new ones are kept, which bounds the cost of scoring a long card.
_TERMS_IN_ORDER = 300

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

FEWEST_CARDS = 12
"""A smaller store is treated as one of this size: its statistics mean nothing."""

# In a small store "file" or "add" is in one card and would pass for rare.
_EVERYDAY_SHARE = 0.15
_RAREST_TERMS = 32
_MOST_TERMS = 80
_POSTINGS = 1600
_TERMS_TOGETHER = 4
_DIGIT = re.compile(r"\d")


@dataclass(frozen=True, slots=True)
class NewEntry:
    """A card made ready for the index."""

    number: int
    id: str
    shelf: str
    digest: str
    length: int
    terms: list[str]


def is_recallable(card: Card) -> bool:
    return card.status == "active"


def text_of(card: Card) -> str:
    """Return the text to index, most telling parts first, since the model reads only the start."""
    error = " ".join(card.on_error) if card.fix else ""
    parts = (card.summary, card.focus, " ".join(card.keywords + card.tags), card.detail, error)
    return "\n".join(part for part in parts if part)


def entry_for(number: int, card: Card) -> NewEntry:
    text = text_of(card)
    content = f"{card.shelf}\n{text}".encode(errors="replace")
    terms = terms_of(text)
    head = terms[:_TERMS_IN_ORDER]
    rest = sorted(set(terms[_TERMS_IN_ORDER:]).difference(head))
    digest = hashlib.blake2b(content, digest_size=8).hexdigest()
    return NewEntry(number, card.id, card.shelf, digest, len(head), head + rest)


@dataclass(frozen=True, slots=True)
class Corpus:
    """The shelves of one search, taken together."""

    shelves: list[int]
    cards: int
    mean_length: float


@dataclass(frozen=True, slots=True)
class IndexEntry:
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

    def entries(self, numbers: Iterable[int]) -> list[IndexEntry]:
        sql = (
            "SELECT json_group_array(json_array(number, id, shelf, length, terms))"
            f" FROM entries WHERE number {IN_LIST}"
        )
        rows = json.loads(self._database.value(sql, (_json(list(numbers)),)))
        return [IndexEntry(row[0], row[1], row[2], row[3], row[4].split()) for row in rows]

    def replace(self, ids: Sequence[str], entries: Sequence[NewEntry]) -> list[IndexEntry]:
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
            [IndexEntry(e.number, e.id, shelves[e.shelf], e.length, e.terms) for e in entries], 1
        )

    def _remove(self, entries: Sequence[IndexEntry]) -> None:
        numbers = (_json([entry.number for entry in entries]),)
        self._database.execute(
            f"INSERT INTO postings (postings, rowid, terms) SELECT 'delete', number, {_KEYS}"
            f" FROM entries WHERE number {IN_LIST}",
            numbers,
        )
        self._database.execute(f"DELETE FROM entries WHERE number {IN_LIST}", numbers)
        self._count(entries, -1)

    def _count(self, entries: Sequence[IndexEntry], sign: int) -> None:
        for shelf in {entry.shelf for entry in entries}:
            own = [entry for entry in entries if entry.shelf == shelf]
            counts: Counter[str] = Counter()
            for entry in own:
                counts.update(set(entry.terms))
            terms = (f"{shelf}:", _json(counts))
            self._database.execute(
                "INSERT INTO frequencies SELECT ?1 || key, ?3 * value FROM json_each(?2) WHERE 1"
                " ON CONFLICT (term) DO UPDATE SET cards = cards + excluded.cards",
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


class TermLookup:
    """Finds entries by one text's terms, at a bounded cost however large the store or text."""

    def __init__(self, keywords: Keywords, corpus: Corpus, terms: Iterable[str]) -> None:
        self._keywords = keywords
        self.corpus = corpus
        self.frequency = keywords.frequencies(corpus, set(terms))

    def candidates(self, terms: Iterable[str], limit: int) -> list[int]:
        """Return the entries that hold the rarest of these terms."""
        known = sorted(self.frequency.keys() & terms, key=lambda term: (self.frequency[term], term))
        rarest: dict[str, float] = {}
        postings = 0
        for term in known[:_RAREST_TERMS]:
            postings += self.frequency[term]
            if postings > _POSTINGS:
                break
            rarest[term] = self.weight(term)
        found = self._keywords.with_any(self.corpus, rarest, limit) if rarest else []
        if len(rarest) < min(len(known), _TERMS_TOGETHER):
            # Terms too common to weigh one by one can still single out a card together.
            for count in range(min(len(known), _TERMS_TOGETHER), len(rarest), -1):
                if together := self._keywords.with_all(self.corpus, known[:count], limit):
                    return found + together
        return found

    def holders(self, terms: Iterable[str]) -> dict[str, list[int]]:
        """Return the entries that hold each term, for as many terms as the budget allows."""
        affordable: list[str] = []
        postings = 0
        for term in terms:
            if len(affordable) == _MOST_TERMS:
                break
            if 0 < self.frequency[term] <= min(_POSTINGS // 5, 2 * _POSTINGS - postings):
                affordable.append(term)
                postings += self.frequency[term]
        return self._keywords.holders(self.corpus, affordable)

    def weight(self, term: str) -> float:
        """Return the term's inverse document frequency, as BM25 has it."""
        frequency: float = self.frequency[term]
        cards = max(self.corpus.cards, FEWEST_CARDS, frequency)
        if term in everyday_terms():
            frequency = max(frequency, cards * _EVERYDAY_SHARE)
        elif not frequency and _DIGIT.search(term):
            return 0.5  # A count, a time or a hash: no card could be expected to hold it.
        return math.log(1 + (cards - frequency + 0.5) / (frequency + 0.5))
