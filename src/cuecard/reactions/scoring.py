"""Scores a model on pairs that people labelled, beside two baselines."""

import json
import math
from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError

from cuecard.errors import InvalidError, UnavailableError, invalid
from cuecard.schema.reactions import Evaluation, Pair, Score, Votes, Winner
from cuecard.textfile import read_text

_Z = 1.96


def read_pairs(path: Path) -> list[Pair]:
    """JSON Lines, or one JSON array. All are checked before any costs a token."""
    text, decoder = read_text(path), json.JSONDecoder()
    pairs, position = [], 0
    while (position := _next_value(text, position)) < len(text):
        start = position
        try:
            value, position = decoder.raw_decode(text, start)
            for item in value if isinstance(value, list) else [value]:
                pairs.append(Pair.model_validate(item))
        except (ValueError, RecursionError) as error:
            line = text.count("\n", 0, start) + 1
            problem = (
                invalid(error.errors())
                if isinstance(error, ValidationError)
                else "not valid JSON. Each line needs an object with a, b and winner."
            )
            raise InvalidError(f"{path}, line {line}: {problem}") from None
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


def _next_value(text: str, position: int) -> int:
    while position < len(text) and text[position].isspace():
        position += 1
    return position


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
