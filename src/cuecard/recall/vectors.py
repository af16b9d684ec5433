"""The vector half of the index: kept in SQLite, and scanned in memory at a byte a dimension."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import simsimd
from numpy.typing import NDArray

from cuecard.recall.encoder import Encoder, Floats
from cuecard.recall.keywords import Corpus, IndexEntry
from cuecard.storage.database import Database

_ROWS_PER_READ = 500
# On a larger shelf, a scan of the vectors' signs chooses the few that are compared in full.
_LARGEST_FULL_SCAN = 4000
_SHORTLIST = 400


class _ShelfVectors:
    def __init__(self, dimensions: int) -> None:
        self.places: dict[int, int] = {}
        self._numbers = np.empty(16, np.int64)
        self._rows = np.empty((16, dimensions), np.int8)
        self._signs = np.empty((16, (dimensions + 7) // 8), np.uint8)

    def add(self, number: int, vector: bytes) -> None:
        place = self.places.setdefault(number, len(self.places))
        if place == len(self._numbers):
            self._numbers, self._rows = _doubled(self._numbers), _doubled(self._rows)
            self._signs = _doubled(self._signs)
        row = np.frombuffer(vector, np.int8)
        self._numbers[place], self._rows[place] = number, row
        self._signs[place] = np.packbits(row > 0)

    def remove(self, number: int) -> None:
        place, last = self.places.pop(number, None), len(self.places)
        if place is not None and place != last:
            self.places[int(self._numbers[last])] = place
            for array in (self._numbers, self._rows, self._signs):
                array[place] = array[last]

    def distances(self, row: NDArray[np.int8], limit: int, also: Sequence[int]) -> dict[int, float]:
        count, shortlist = len(self.places), max(_SHORTLIST, limit)
        places = np.arange(count)
        if count > max(_LARGEST_FULL_SCAN, shortlist):
            signs = np.packbits(row > 0)[np.newaxis]
            rough = simsimd.cdist(signs, self._signs[:count], "hamming", dtype="bin8")
            places = np.argpartition(np.asarray(rough).ravel(), shortlist)[:shortlist]
        if len(places) > limit:
            places = places[np.argpartition(self._compare(row, places), limit)[:limit]]
        asked = np.array([self.places[n] for n in also if n in self.places], np.int64)
        places = np.concatenate([places, asked])
        found = self._compare(row, places).tolist()
        return dict(zip(self._numbers[places].tolist(), found, strict=True))

    def _compare(self, row: NDArray[np.int8], places: NDArray[np.int64]) -> NDArray[np.float64]:
        return np.asarray(simsimd.cdist(row[np.newaxis], self._rows[places], "cosine")).ravel()


class Vectors:
    """The entries' vectors. Whoever changes them holds `Index.writing`."""

    def __init__(self, database: Database, encoder: Encoder) -> None:
        self.encoder = encoder
        self._database = database
        self._shelves: dict[int, _ShelfVectors] = {}
        self._lock = threading.Lock()

    def load(self, give_way: Callable[[], object]) -> None:
        sql = "SELECT number, shelf, vector FROM vectors WHERE number > ? ORDER BY number LIMIT ?"
        last = 0
        while rows := self._database.rows(sql, (last, _ROWS_PER_READ)):
            for last, shelf, vector in rows:
                self._hold(last, shelf, vector)
            give_way()

    def count(self, corpus: Corpus) -> int:
        return sum(len(shelf.places) for shelf in self._shelves_of(corpus))

    def wanted(self, limit: int) -> list[int]:
        """Return the entries that lack a vector, newest first."""
        sql = "SELECT number FROM unembedded ORDER BY number DESC LIMIT ?"
        return [row[0] for row in self._database.rows(sql, (limit,))]

    def put(self, embedded: Sequence[tuple[IndexEntry, Floats]]) -> None:
        """Store vectors, skipping entries that went or that another thread embedded meanwhile."""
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

    def forget(self, entries: Sequence[IndexEntry]) -> None:
        for entry in entries:
            with self._lock:
                if entry.shelf in self._shelves:
                    self._shelves[entry.shelf].remove(entry.number)

    def closeness(
        self, corpus: Corpus, vector: Floats, limit: int, also: Sequence[int]
    ) -> dict[int, float]:
        """Score the `limit` nearest entries and `also`: 1 if the same, about 0 if unrelated."""
        row = _quantise(vector)
        distances: dict[int, float] = {}
        with self._lock:
            for shelf in self._shelves_of(corpus):
                distances |= shelf.distances(row, limit, also)
        kept = {*sorted(distances, key=distances.__getitem__)[:limit], *(distances.keys() & also)}
        return {number: 1 - distances[number] / self.encoder.spread for number in kept}

    def _shelves_of(self, corpus: Corpus) -> list[_ShelfVectors]:
        return [shelf for shelf in map(self._shelves.get, corpus.shelves) if shelf and shelf.places]

    def _hold(self, number: int, shelf: int, vector: bytes) -> None:
        with self._lock:
            if shelf not in self._shelves:
                self._shelves[shelf] = _ShelfVectors(self.encoder.dimensions)
            self._shelves[shelf].add(number, vector)


def _quantise(vector: Floats) -> NDArray[np.int8]:
    scale = 127 / max(float(np.abs(vector).max()), 1e-9)
    return np.asarray(np.rint(vector * scale), np.int8)


def _doubled(array: NDArray[Any]) -> NDArray[Any]:
    """Return a copy with twice the rows. The unwritten half costs no memory yet."""
    larger = np.empty((2 * len(array), *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger
