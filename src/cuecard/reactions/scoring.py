"""Scores a model on pairs that people labelled, beside two baselines."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from pydantic import ValidationError

from cuecard.errors import InvalidError, UnavailableError, invalid
from cuecard.schema.reactions import Evaluation, Pair, Score, Votes, Winner
from cuecard.textfile import read_text

_Z = 1.96
_NOT_SPACE = re.compile(r"\S")


def read_pairs(path: Path) -> list[Pair]:
    """Read pairs from JSON Lines or one JSON array. All are checked before any costs a token."""
    pairs = []
    for where, value in _values(path):
        try:
            pairs.append(Pair.model_validate(value))
        except ValidationError as error:
            raise InvalidError(f"{path}, {where}: {invalid(error.errors())}") from None
    if not pairs:
        raise InvalidError(f"{path} holds no pairs. Each line needs a, b and winner.")
    return pairs


def evaluate(pairs: Sequence[Pair], votes: Sequence[Votes]) -> Evaluation:
    judged = [(p, v) for p, v in zip(pairs, votes, strict=True) if v.panel and v.no_persona]
    if not judged:
        cause = next((vote.error for vote in votes if vote.error), "Try another model.")
        raise UnavailableError(f"The model judged no pair. {cause}")
    return Evaluation(
        model=votes[0].model,
        pairs=len(pairs),
        failed=len(pairs) - len(judged),
        panel=_score([(pair, vote.panel) for pair, vote in judged]),
        no_persona=_score([(pair, vote.no_persona) for pair, vote in judged]),
        longer_text=_score([(pair, _longer(pair)) for pair, _ in judged]),
        tokens=sum(vote.tokens for vote in votes),
    )


def _values(path: Path) -> Iterator[tuple[str, object]]:
    """Yield each JSON value in the file with its place, such as `line 3`, for error messages."""
    text, decoder = read_text(path), json.JSONDecoder()
    line, start, end = 1, 0, 0
    while found := _NOT_SPACE.search(text, end):
        line += text.count("\n", start, found.start())
        start = found.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            # A line that was cut short is only noticed on the next one.
            if text[start] == "[" and isinstance(error, json.JSONDecodeError):
                line = error.lineno
            raise InvalidError(
                f"{path}, line {line}: not valid JSON. Give each pair as an object with a, b and"
                " winner."
            ) from None
        if isinstance(value, list):
            yield from ((f"pair {number}", item) for number, item in enumerate(value, 1))
        else:
            yield f"line {line}", value


def _longer(pair: Pair) -> Winner:
    if len(pair.a) == len(pair.b):
        return "tie"
    return "artifact" if len(pair.a) > len(pair.b) else "versus"


def _score(choices: Sequence[tuple[Pair, Winner | None]]) -> Score:
    total = len(choices)
    ties = sum(choice == "tie" for _, choice in choices)
    right = sum(choice == {"a": "artifact", "b": "versus"}[pair.winner] for pair, choice in choices)
    share = (right + ties / 2) / total
    centre = share + _Z**2 / (2 * total)
    spread = _Z * math.sqrt(share * (1 - share) / total + _Z**2 / (4 * total**2))
    low, high = ((centre + side * spread) / (1 + _Z**2 / total) for side in (-1, 1))
    return Score(
        accuracy=round(share, 4),
        low=abs(round(low, 4)),
        high=round(high, 4),
        pairs=total,
        ties=ties,
    )
