"""Fits the gate to labelled recall sets, and reports the gate that is in the source.

    python -m benchmarks.fit_gate DATA_DIR

Paste the two `Gate(...)` lines into `cuecard/recall/gate.py`. See `recall_sets.py` for the format.
"""

import argparse
import math
from collections import Counter
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from benchmarks.recall_sets import AS_GIVEN, SIZES
from benchmarks.recall_trials import CARDS_PER_CUE, METRICS, Trial, mean_of, run_trials, score
from cuecard.recall.gate import HYBRID, KEYWORDS, Gate, store_size_factor
from cuecard.recall.ranking import apply_gate

# The share of unanswerable cues that may get a card. `balanced` leaves a margin under 5%.
FALSE_RATE = {"quiet": 0.015, "balanced": 0.042, "eager": 0.12}
NEWTON_STEPS = 12
RIDGE = 0.02


def fit(trials: list[Trial], keywords: Gate | None = None) -> Gate:
    """The hybrid gate if `keywords` is given, and otherwise the keyword gate."""
    as_given, smallest = of_size(trials, AS_GIVEN), of_size(trials, SIZES[0])
    gate = Gate(*fit_relevance(as_given), math.inf, 1, 0, 0, 0, 0, 0)
    gate = replace(gate, ceiling=fit_ceiling(trials, gate))
    own, runners_up, size = fit_odds(trials, gate)
    gate = replace(gate, own=own, runners_up=runners_up, size=size)
    # Tilt the size term until the smallest stores are wrong as often as those given.
    for _ in range(2):
        large, small = (
            fit_thresholds(each, (gate, keywords or gate)) for each in (as_given, smallest)
        )
        span = mean_room(as_given) - mean_room(smallest)
        gate = replace(gate, size=gate.size - (large["balanced"] - small["balanced"]) / span)
    bars = fit_thresholds(as_given, (gate, keywords or gate))
    middle = bars["balanced"]
    gate = replace(gate, bias=-middle, quiet=bars["quiet"] - middle, eager=bars["eager"] - middle)
    return Gate(**{name: round(float(value), 3) for name, value in asdict(gate).items()})


def fit_relevance(trials: list[Trial]) -> list[float]:
    """A softmax over each answerable query's candidates."""
    lists = []
    for trial, weight in zip(trials, weights_of(trials), strict=True):
        candidates = trial.fields[0].evidence if trial.fields else []
        right = np.array([each.id in trial.case.right for each in candidates])
        if right.any():
            rows = np.array([(each.meaning or 0, each.words, each.spelling) for each in candidates])
            lists.append((rows, right / right.sum(), weight))
    fitted = np.zeros(3)
    for _ in range(NEWTON_STEPS):
        gradient, curvature = -RIDGE * fitted, RIDGE * np.eye(3)
        for rows, right, weight in lists:
            chances = np.exp(rows @ fitted - (rows @ fitted).max())
            chances /= chances.sum()
            centred = rows - chances @ rows
            gradient += weight * right @ centred
            curvature += weight * (centred.T * chances) @ centred
        fitted += 0.7 * np.linalg.solve(curvature, gradient)
    return [round(value, 3) for value in fitted.tolist()]


def fit_ceiling(trials: list[Trial], gate: Gate) -> float:
    """What the runners-up of nine near misses in ten stay under."""
    misses = [trial for trial in trials if not trial.case.right and not trial.case.off_topic]
    fields = [field for trial in misses for field in trial.fields[:1]]
    return round(
        np.quantile([gate.background(field) / store_size_factor(field) for field in fields], 0.9), 3
    )


def fit_odds(trials: list[Trial], gate: Gate) -> list[float]:
    """A logistic regression on the cards that could be delivered, at every size."""
    rows, right, weights = [], [], []
    for trial, weight in zip(trials, weights_of(trials), strict=True):
        for field in trial.fields[:1]:
            shared = gate.background(field), store_size_factor(field), 1
            best = sorted(field.evidence, key=gate.relevance, reverse=True)[:CARDS_PER_CUE]
            for place, evidence in enumerate(best):
                rows.append((gate.relevance(evidence), *shared))
                right.append(evidence.id in trial.case.right)
                # Speaking when nothing applies is the mistake that users mind most.
                cost = 1 if right[-1] else 5 if not place and not trial.case.right else 0.5
                weights.append(weight * cost)
    x, y, w = np.array(rows), np.array(right), np.array(weights)
    fitted = np.zeros(4)
    for _ in range(NEWTON_STEPS):
        chances = (1 + np.tanh(x @ fitted / 2)) / 2
        curvature = (x.T * (w * chances * (1 - chances))) @ x + RIDGE * np.eye(4)
        fitted += np.linalg.solve(curvature, x.T @ (w * (y - chances)) - RIDGE * fitted)
    return [round(value, 3) for value in fitted.tolist()[:3]]


def fit_thresholds(trials: list[Trial], gates: tuple[Gate, Gate]) -> dict[str, float]:
    unanswerable = [trial for trial in trials if not trial.case.right]
    sizes = Counter(trial.case.set for trial in unanswerable)
    highest = []
    for trial in unanswerable:
        verdicts = apply_gate(
            [field for field in trial.fields if field.has_subject], "eager", *gates
        )
        highest.append(max((verdict.odds for verdict in verdicts), default=-99))
    shares = [1 / sizes[trial.case.set] for trial in unanswerable]
    return {
        name: np.quantile(highest, 1 - rate, weights=shares, method="inverted_cdf") + 0.001
        for name, rate in FALSE_RATE.items()
    }


def mean_room(trials: list[Trial]) -> float:
    return np.mean([store_size_factor(field) for trial in trials for field in trial.fields[:1]])


def weights_of(trials: list[Trial]) -> np.ndarray:
    """A small set counts for less than a large one, but not in proportion."""
    kinds = [(trial.case.set, bool(trial.case.right)) for trial in trials]
    counts = Counter(kinds)
    weights = np.array([counts[kind] for kind in kinds]) ** -0.75
    return weights / weights.mean()


def show(title: str, rows: dict[str, dict[str, float]]) -> None:
    print(f"\n{title:34}" + "".join(f"{metric:>11}" for metric in METRICS))
    for name, row in rows.items():
        print(f"  {name:32}" + "".join(f"{row[metric]:11.1f}" for metric in METRICS))


def of_size(trials: list[Trial], size: int) -> list[Trial]:
    return [trial for trial in trials if trial.case.size == size]


def report(title: str, trials: list[Trial], gates: tuple[Gate, Gate]) -> None:
    as_given = of_size(trials, AS_GIVEN)
    rows = score(as_given, gates)
    rows["mean"] = mean_of(rows)
    rows |= {name: mean_of(score(as_given, gates, name)) for name in ("quiet", "eager")}
    rows |= {f"{size:,} cards": mean_of(score(of_size(trials, size), gates)) for size in SIZES}
    show(title, rows)


def report_unseen(trials: list[Trial], keywords: Gate) -> None:
    rows = {}
    for name in dict.fromkeys(trial.case.set for trial in trials):
        gate = fit([trial for trial in trials if trial.case.set != name], keywords)
        left_out = [trial for trial in of_size(trials, AS_GIVEN) if trial.case.set == name]
        rows |= score(left_out, (gate, keywords))
    show("Refitted without the set", rows | {"mean": mean_of(rows)})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="a folder of sets")
    options = parser.parse_args()
    if len(list(options.data.glob("*/notes.jsonl"))) < 2:
        parser.error(f"{options.data} needs at least two SET/notes.jsonl files")
    with_model, on_keywords = run_trials(options.data)
    report("With the model", with_model, (HYBRID, KEYWORDS))
    report("On keywords alone", on_keywords, (HYBRID, KEYWORDS))
    keywords = fit(on_keywords)
    report_unseen(with_model, keywords)
    print(f"\nHYBRID = {fit(with_model, keywords)}\nKEYWORDS = {keywords}")


if __name__ == "__main__":
    main()
