"""Ranks past sessions for a question, by the terms of the whole session and of its best turn."""

import math
import os
import shlex
import string
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import accumulate

from cuecard.clock import from_epoch
from cuecard.context.text import visible
from cuecard.history.digest import Digest
from cuecard.hosts.history import FORMATS
from cuecard.recall.terms import everyday_terms, terms_of
from cuecard.schema.history import PastTurn

_MOST_TERMS = 24
# BM25's usual constants.
_SATURATION, _LENGTH_SHARE = 1.2, 0.75
_EVERYDAY_WEIGHT = 0.3
_LEAST_COVERAGE = 0.36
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
    rows = digest.database.rows(
        "SELECT sessions.number, sessions.length, count(*) FROM sessions"
        " JOIN turns ON session = sessions.number WHERE project = ? GROUP BY session",
        (project,),
    )
    lengths = {session: length for session, length, _ in rows}
    total, turn_count = sum(lengths.values()), sum(row[2] for row in rows)
    if not total:
        return []
    scores: dict[int, float] = defaultdict(float)
    turns: dict[int, _Fit] = {}
    for term in list(dict.fromkeys(terms_of(query)))[:_MOST_TERMS]:
        postings = digest.database.rows(_COUNTS, (term, project))
        if not postings and not term.isalnum():
            continue  # A joined word such as `cross-date` is judged by its parts.
        share = _EVERYDAY_WEIGHT if term in everyday_terms() else 1
        weights[term] = share * _rarity(max(len(postings), 1), turn_count)
        if not postings:
            # A small history lacks many words. One that a large history lacks names a new subject.
            weights[term] *= 1 + 2 * min(turn_count / _TURNS_OF_A_LARGE_HISTORY, 1)
        counts: Counter[int] = Counter()
        for turn, session, length, count in postings:
            counts[session] += count
            if among is None or turn in among:
                fit = turns.get(turn) or turns.setdefault(turn, _Fit(session))
                fit.score += weights[term] * _saturated(count, length * turn_count / total)
                fit.terms.add(term)
        weight = share * _rarity(len(counts), len(lengths))
        for session, count in counts.items():
            relative_length = lengths.get(session, 0) * len(lengths) / total
            scores[session] += weight * _saturated(count, relative_length)
    best: dict[int, tuple[float, int]] = {}
    telling = weights.keys() - everyday_terms() or weights.keys()
    least = _LEAST_COVERAGE * sum(weights.values())
    for turn, fit in turns.items():
        if sum(map(weights.__getitem__, fit.terms)) >= least and not fit.terms.isdisjoint(telling):
            ranked = (scores[fit.session] + fit.score, turn)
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
        "SELECT session, id, host, cwd, at, request, answer FROM texts JOIN turns"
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
    return PastTurn(
        session=row["id"],
        host=row["host"],
        at=from_epoch(row["at"]),
        request=_passage(visible(row["request"]), weights, _REQUEST_SHOWN),
        answer=_passage(visible(row["answer"]), weights, _ANSWER_SHOWN),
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
