"""The vector half of the index: kept in SQLite, and scanned in memory at a byte a dimension."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import simsimd
from numpy.typing import NDArray

from cuecard.recall.encoder import Encoder, Floats
from cuecard.recall.keywords import Corpus, Entry
from cuecard.storage.database import Database

_ROWS_PER_READ = 500


@dataclass(frozen=True, slots=True)
class Scan:
    """A text's cosine distance from every embedded card of a corpus."""

    numbers: NDArray[np.int64]
    distances: NDArray[np.float64]
    spread: float

    def nearest(self, limit: int) -> list[int]:
        if len(self.numbers) <= limit:
            return list(self.numbers.tolist())
        return list(self.numbers[np.argpartition(self.distances, limit)[:limit]].tolist())

    def closeness(self, numbers: Sequence[int]) -> dict[int, float]:
        """1 for the same text and about 0 for an unrelated one, whatever the model."""
        places = np.isin(self.numbers, numbers).nonzero()
        values = 1 - self.distances[places] / self.spread
        return dict(zip(self.numbers[places].tolist(), values.tolist(), strict=True))


class _Shelf:
    def __init__(self, dimensions: int) -> None:
        self.count = 0
        self.numbers = np.empty(16, np.int64)
        self.rows = np.empty((16, dimensions), np.int8)

    def add(self, number: int, vector: bytes) -> None:
        if self.count == len(self.numbers):
            # Unwritten pages of the new half cost no memory.
            rows = np.empty((2 * self.count, self.rows.shape[1]), np.int8)
            rows[: self.count] = self.rows
            self.rows, self.numbers = rows, np.resize(self.numbers, len(rows))
        self.numbers[self.count], self.rows[self.count] = number, np.frombuffer(vector, np.int8)
        self.count += 1

    def remove(self, number: int) -> None:
        for place in np.flatnonzero(self.numbers[: self.count] == number):
            self.count -= 1
            self.numbers[place], self.rows[place] = self.numbers[self.count], self.rows[self.count]


class Vectors:
    """Whoever changes these holds `Index.writing`."""

    def __init__(self, database: Database, encoder: Encoder) -> None:
        self.encoder = encoder
        self._database = database
        self._shelves: dict[int, _Shelf] = {}
        self._lock = threading.Lock()

    def load(self, give_way: Callable[[], object]) -> None:
        sql = "SELECT number, shelf, vector FROM vectors WHERE number > ? ORDER BY number LIMIT ?"
        last = 0
        while rows := self._database.rows(sql, (last, _ROWS_PER_READ)):
            for last, shelf, vector in rows:
                self._hold(last, shelf, vector)
            give_way()

    def count(self, corpus: Corpus) -> int:
        return sum(shelf.count for shelf in self._shelves_of(corpus))

    def wanted(self, limit: int) -> list[int]:
        """Entries that lack a vector, newest first."""
        sql = "SELECT number FROM unembedded ORDER BY number DESC LIMIT ?"
        return [row[0] for row in self._database.rows(sql, (limit,))]

    def put(self, embedded: Sequence[tuple[Entry, Floats]]) -> None:
        """Skips entries that went, or that another thread embedded, in the meantime."""
        held = []
        try:
            with self._database.write() as connection:
                for entry, vector in embedded:
                    sql = "DELETE FROM unembedded WHERE number = ?"
                    if connection.execute(sql, (entry.number,)).rowcount:
                        row = (entry.number, entry.shelf, _quantise(vector).tobytes())
                        connection.execute("INSERT INTO vectors VALUES (?, ?, ?)", row)
                        # Before the commit: a search that sees no backlog must see the vector.
                        self._hold(*row)
                        held.append(entry)
        except BaseException:
            self.forget(held)
            raise

    def forget(self, entries: Sequence[Entry]) -> None:
        for entry in entries:
            with self._lock:
                if entry.shelf in self._shelves:
                    self._shelves[entry.shelf].remove(entry.number)

    def scan(self, corpus: Corpus, vector: Floats) -> Scan:
        wanted = _quantise(vector)[np.newaxis]
        numbers, distances = [np.empty(0, np.int64)], [np.empty(0)]
        with self._lock:
            for shelf in self._shelves_of(corpus):
                found = simsimd.cdist(wanted, shelf.rows[: shelf.count], "cosine")
                distances.append(np.asarray(found).ravel())
                numbers.append(shelf.numbers[: shelf.count])
            return Scan(np.concatenate(numbers), np.concatenate(distances), self.encoder.spread)

    def _shelves_of(self, corpus: Corpus) -> list[_Shelf]:
        return [shelf for shelf in map(self._shelves.get, corpus.shelves) if shelf and shelf.count]

    def _hold(self, number: int, shelf: int, vector: bytes) -> None:
        with self._lock:
            if shelf not in self._shelves:
                self._shelves[shelf] = _Shelf(self.encoder.dimensions)
            self._shelves[shelf].add(number, vector)


def _quantise(vector: Floats) -> NDArray[np.int8]:
    scale = 127 / max(float(np.abs(vector).max()), 1e-9)
    return np.asarray(np.rint(vector * scale), np.int8)
