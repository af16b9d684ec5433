"""Ranks past sessions for a question, by the terms of the whole session and of its best turn."""

import math
import os
import shlex
import string
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

from cuecard.clock import from_epoch
from cuecard.context.text import visible
from cuecard.history.digest import Digest
from cuecard.hosts.history import FORMATS
from cuecard.recall.terms import everyday_terms, terms_of
from cuecard.schema.history import PastTurn

_MOST_TERMS = 24
# BM25's constants. Sessions differ greatly in length, and repeat what they are about.
_SATURATION, _LENGTH_SHARE = 2, 0.9
_EVERYDAY_WEIGHT = 0.6
_PAIR_WEIGHT = 0.3
_LEAST_COVERAGE = 0.36
_ENOUGH_TERMS, _ENOUGH_SHARE = 3, 0.6
_TURNS_OF_A_LARGE_HISTORY = 400
_REQUEST_SHOWN, _ANSWER_SHOWN, _FILES_SHOWN = 300, 500, 10

_OCCURRENCES = """
    occurrences CROSS JOIN turns ON turns.number = doc
    CROSS JOIN sessions ON sessions.number = session WHERE term = ? AND project = ?
"""
_HOLDS = f"SELECT 1 FROM {_OCCURRENCES} LIMIT 1"
# What was asked says more about a turn's subject than what was answered.
_COUNTS = f"""
    SELECT doc, session, turns.length, sum(CASE col WHEN 'request' THEN 2 ELSE 1 END)
    FROM {_OCCURRENCES} GROUP BY doc
"""
_NEAR = """
    SELECT turns.number, session, turns.length, 1 FROM postings
    CROSS JOIN turns ON turns.number = postings.rowid
    CROSS JOIN sessions ON sessions.number = session WHERE postings MATCH ? AND project = ?
"""
_CHANGED = """
    SELECT DISTINCT turn, session FROM sessions JOIN turns ON session = sessions.number
    JOIN files ON turn = turns.number
    WHERE project = ?1 AND (?2 IN (path, '.') OR substr(path, 1, length(?2) + 1) = ?2 || '/'
        OR (?3 AND substr(path, -length(?2) - 1) = '/' || ?2))
    ORDER BY at DESC
"""


@dataclass(slots=True)
class _Fit:
    """How well a turn fits the query."""

    session: int
    score: float = 0
    terms: set[str] = field(default_factory=set)


class _Scores:
    """Adds up BM25 for each turn and each session of one project."""

    def __init__(self, digest: Digest, project: str) -> None:
        rows = digest.database.rows(
            "SELECT sessions.number, sessions.length, count(*) FROM sessions"
            " JOIN turns ON session = sessions.number WHERE project = ? GROUP BY session",
            (project,),
        )
        self._lengths = {session: length for session, length, _ in rows}
        self._total = sum(self._lengths.values()) or 1
        self.turn_count = sum(row[2] for row in rows)
        self.sessions: dict[int, float] = defaultdict(float)
        self.turns: dict[int, _Fit] = {}

    def add(self, postings: Sequence[Sequence[int]], share: float, term: str = "") -> float:
        """Score a term or a pair by its (turn, session, length, count) rows. Return its weight."""
        weight = share * _rarity(max(len(postings), 1), self.turn_count)
        counts: Counter[int] = Counter()
        for turn, session, length, count in postings:
            counts[session] += count
            fit = self.turns.get(turn) or self.turns.setdefault(turn, _Fit(session))
            fit.score += weight * _saturated(count, length * self.turn_count / self._total)
            if term:
                fit.terms.add(term)
        in_sessions = share * _rarity(len(counts), len(self._lengths))
        for session, count in counts.items():
            relative_length = self._lengths.get(session, 0) * len(self._lengths) / self._total
            self.sessions[session] += in_sessions * _saturated(count, relative_length)
        return weight


def search(
    digest: Digest, project: str, query: str, path: str, limit: int, without: str | None = None
) -> list[PastTurn]:
    """Return the best turn of each fitting session. With only a `path`, the newest come first.

    `without` is a session to leave out.
    """
    changed = _turns_that_changed(digest, project, path) if path else None
    weights: dict[str, float] = {}
    if query.strip():
        turns = _ranked(digest, project, query, changed, weights)
    else:
        newest: dict[int, int] = {}
        for turn, session in (changed or {}).items():
            newest.setdefault(session, turn)
        turns = list(newest.values())
    found = (_described(digest, turn, weights, path) for turn in turns[: limit + 1])
    return [turn for turn in found if turn and turn.session != without][:limit]


def count_sessions(digest: Digest, project: str) -> int:
    sql = "SELECT count(*) FROM sessions WHERE project = ? AND length > 0"
    return int(digest.database.value(sql, (project,)))


def unknown_words(digest: Digest, project: str, query: str) -> list[str]:
    """Return the query's words that no turn holds. A result can only fit the rest of it."""
    words = dict.fromkeys(word.strip(string.punctuation) for word in query.split()[:_MOST_TERMS])

    def is_unknown(word: str) -> bool:
        terms = set(terms_of(word)) - everyday_terms()
        return bool(terms) and not any(digest.database.value(_HOLDS, (t, project)) for t in terms)

    return list(filter(is_unknown, words))


def _turns_that_changed(digest: Digest, project: str, path: str) -> dict[int, int]:
    """Return each such turn's session, newest first. Failing that, `path` may be a path's end."""
    rows = digest.database.rows(_CHANGED, (project, path, False))
    rows = rows or digest.database.rows(_CHANGED, (project, path, True))
    return {row["turn"]: row["session"] for row in rows}


def _ranked(
    digest: Digest,
    project: str,
    query: str,
    among: Mapping[int, int] | None,
    weights: dict[str, float],
) -> list[int]:
    """Return the best turn of each session, if it covers enough of the query. Fill `weights`."""
    scores = _Scores(digest, project)
    for term in list(dict.fromkeys(terms_of(query)))[:_MOST_TERMS]:
        postings = digest.database.rows(_COUNTS, (term, project))
        if not postings and not term.isalnum():
            continue  # A joined word such as `cross-date` is judged by its parts.
        share = _EVERYDAY_WEIGHT if term in everyday_terms() else 1
        weights[term] = scores.add(postings, share, term)
        if not postings:
            # A small history lacks many words. One that a large history lacks names a new subject.
            weights[term] *= 1 + 2 * min(scores.turn_count / _TURNS_OF_A_LARGE_HISTORY, 1)
    for first, second in pairwise(weights):
        near = f'NEAR("{first}" "{second}", 2)'
        scores.add(digest.database.rows(_NEAR, (near, project)), _PAIR_WEIGHT)
    best: dict[int, tuple[float, int]] = {}
    telling = weights.keys() - everyday_terms() or set(weights)
    least = _LEAST_COVERAGE * sum(weights.values())
    # One stray word of a long question must not outweigh all the others.
    enough = max(_ENOUGH_TERMS, _ENOUGH_SHARE * len(telling))
    for turn, fit in scores.turns.items():
        held = len(fit.terms & telling)
        fits = held >= enough or (held and sum(map(weights.__getitem__, fit.terms)) >= least)
        if fits and (among is None or turn in among):
            ranked = (scores.sessions[fit.session] + fit.score, turn)
            best[fit.session] = max(ranked, best.get(fit.session, ranked))
    return [turn for _, turn in sorted(best.values(), reverse=True)]


def _rarity(holders: int, total: int) -> float:
    return math.log(1 + (total - holders + 0.5) / (holders + 0.5))


def _saturated(count: int, relative_length: float) -> float:
    usual = _SATURATION * (1 - _LENGTH_SHARE + _LENGTH_SHARE * relative_length)
    return count * (_SATURATION + 1) / (count + usual)


def _described(
    digest: Digest, turn: int, weights: Mapping[str, float], path: str
) -> PastTurn | None:
    row = digest.database.row(
        "SELECT session, id, host, cwd, at, request, answer, notes FROM texts JOIN turns"
        " ON turns.number = turn JOIN sessions ON sessions.number = session WHERE turn = ?",
        (turn,),
    )
    if row is None:
        return None
    files = digest.database.rows(
        "SELECT path FROM transcripts WHERE session = ?", (row["session"],)
    )
    words = [*FORMATS[row["host"]].resume, row["id"]]
    # Hosts look for a session only among those of the folder in which they are started.
    prefix = f"cd {shlex.quote(row['cwd'])} && " if os.path.isdir(row["cwd"]) else ""
    changed = sorted(digest.files_of(turn), key=lambda file: not path or path not in file)
    # The notes are shown only if they are why the turn was found.
    shown = weights.keys() & terms_of(f"{row['request']} {row['answer']}")
    noted = (weights.keys() - shown) & set(terms_of(row["notes"]))
    is_noted = sum(map(weights.__getitem__, noted)) > sum(map(weights.__getitem__, shown))
    return PastTurn(
        session=row["id"],
        host=row["host"],
        at=from_epoch(row["at"]),
        request=_passage(visible(row["request"]), weights, _REQUEST_SHOWN),
        answer=_passage(visible(row["notes" if is_noted else "answer"]), weights, _ANSWER_SHOWN),
        files=[visible(file) for file in changed[:_FILES_SHOWN]],
        resume=prefix + shlex.join(words) if any(os.path.exists(f[0]) for f in files) else "",
    )


def _passage(text: str, weights: Mapping[str, float], size: int) -> str:
    """Return about `size` characters of the text, from the line at which most of the query is."""
    if len(text) <= size:
        return text
    lines = [line for line in text.splitlines() if line.strip()]
    held = [weights.keys() & terms_of(line[:size]) for line in lines]

    worths = []
    for first in range(len(lines)):
        ends = accumulate(len(line) + 1 for line in lines[first + 1 :])
        fitting = 1 + sum(1 for end in ends if len(lines[first]) + end <= size)
        terms = set().union(*held[first : first + fitting])
        worths.append(math.fsum(weights[term] for term in terms))
    first = worths.index(max(worths))
    rest = "\n".join(lines[first:])
    return "…" * bool(first) + (rest if len(rest) <= size else rest[: size - 1] + "…")
