"""Runs labelled queries through the real index once, so that any gate can then be scored."""

import tempfile
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from benchmarks.recall_sets import Case, arrange
from cuecard.cards.store import CardStore
from cuecard.clock import system_clock
from cuecard.edge.home import Home
from cuecard.recall.encoder import CARD_TOKENS, Encoder, Floats
from cuecard.recall.gate import Candidates, Gate, gather
from cuecard.recall.index import Indexer, IndexFile
from cuecard.recall.model_files import ModelFiles, download_model, find_model
from cuecard.recall.query import Sensitivity
from cuecard.recall.ranking import DEPTH, apply_gate
from cuecard.schema.cards import Card
from cuecard.schema.recall import RecallSettings
from cuecard.storage.opening import open_store

CARDS_PER_CUE = 3
METRICS = ("mrr", "delivered", "false", "off-topic", "precision")


@dataclass(frozen=True)
class Trial:
    case: Case
    fields: list[Candidates]


class RememberingEncoder(Encoder):
    """The same text appears in stores of five sizes."""

    def __init__(self, files: ModelFiles) -> None:
        self._memory: dict[tuple[str, int], Floats] = {}
        super().__init__(files)

    def embed(self, text: str, longest: int = CARD_TOKENS) -> Floats:
        if (text, longest) not in self._memory:
            self._memory[text, longest] = super().embed(text, longest)
        return self._memory[text, longest]


def run_trials(data: Path) -> tuple[list[Trial], list[Trial]]:
    """Every case with the model, and every case on keywords alone."""
    projects, cases = arrange(data)
    with tempfile.TemporaryDirectory() as root:
        home, now = Home(root), system_clock()
        cards = CardStore(open_store(home), system_clock)
        cards.put_many(
            Card(id=card_id, summary=text, project=project, created_at=now, updated_at=now)
            for project, texts in projects.items()
            for card_id, text in texts.items()
        )
        download_model(home, RecallSettings().model, progress=True)
        with IndexFile(home.index).use() as index:

            def trials() -> list[Trial]:
                corpus = index.keywords.corpus
                return [
                    Trial(case, gather(index, corpus(case.query.shelves), case.query, DEPTH))
                    for case in cases
                ]

            indexer = Indexer(index, cards)
            while indexer.index_keywords(_carry_on):
                pass
            on_keywords = trials()
            encoder = RememberingEncoder(find_model(home, RecallSettings().model))
            indexer.use_model(encoder, _carry_on)
            while indexer.embed(200, _carry_on):
                pass
            return trials(), on_keywords


def score(
    trials: Iterable[Trial], gates: tuple[Gate, Gate], sensitivity: Sensitivity = "balanced"
) -> dict[str, dict[str, float]]:
    """Each metric in percent, for each set."""
    samples = defaultdict(lambda: defaultdict(list))
    for trial in trials:
        case, own = trial.case, samples[trial.case.set]
        verdicts = apply_gate(trial.fields, sensitivity, *gates)[:10]
        given = [verdict.id for verdict in verdicts[:CARDS_PER_CUE] if verdict.confident]
        own["precision"] += [card in case.right for card in given]
        if case.right:
            places = [n for n, verdict in enumerate(verdicts, 1) if verdict.id in case.right]
            own["mrr"].append(1 / places[0] if places else 0)
            own["delivered"].append(len(case.right.intersection(given)) / len(case.right))
        else:
            own["false"].append(bool(given))
            own["off-topic"] += [bool(given)] * case.off_topic
    return {
        name: {metric: 100 * fmean(own[metric] or [0]) for metric in METRICS}
        for name, own in samples.items()
    }


def mean_of(scores: dict[str, dict[str, float]]) -> dict[str, float]:
    return {metric: fmean(row[metric] for row in scores.values()) for metric in METRICS}


def _carry_on() -> None:
    """There are no hooks to give way to."""
