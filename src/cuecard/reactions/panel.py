"""Puts a text before one typical reader and the personas, and sums up what they say."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

from cuecard.reactions import questions
from cuecard.reactions.gateway import ModelClient
from cuecard.reactions.models import gather
from cuecard.reactions.questions import Material, Opinion, find_quote, read_opinion, read_panel
from cuecard.schema.reactions import Leaning, Persona, Reaction, Reader, Winner
from cuecard.threads import Stop

T = TypeVar("T")

WINNERS: dict[Leaning, Winner] = {"positive": "artifact", "negative": "versus", "mixed": "tie"}
_HARSHEST_FIRST: tuple[Leaning, ...] = ("negative", "mixed", "positive")
_BOTH_ORDERS: dict[tuple[str, ...], Leaning] = {
    ("first", "second"): "positive",
    ("second", "first"): "negative",
}
_OBJECTIONS = 2
Panel = Sequence[Persona | None]
"""None is the typical reader."""


def ask_readers(
    client: ModelClient,
    material: Material,
    personas: Sequence[Persona],
    *,
    drop_misquotes: bool = True,
) -> Reaction:
    """Ask the typical reader and each persona, and return their combined reaction.

    Raises the first reader's failure if none of them answers.
    """
    panel: Panel = [None, *personas]
    orders = [material]
    if len(material.texts) > 1:
        orders.append(replace(material, texts=material.texts[::-1]))
    answers, failures = [], []
    for persona, *results in zip(panel, *_collect_opinions(client, orders, panel), strict=True):
        failures += [result for result in results if isinstance(result, Exception)]
        opinions = [result for result in results if isinstance(result, Opinion)]
        if len(opinions) == len(orders):
            answers.append(
                (_reader(persona, opinions, material), drop_misquotes and bool(opinions[0].quote))
            )
    if not answers:
        raise failures[0]
    readers, notes = _without_invented_quotes(answers)
    if missing := len(panel) - len(answers):
        notes.append(f"{missing} of {len(panel)} readers did not answer. {failures[0]}")
    leaning = readers[0].leaning if readers[0].typical else majority(readers)
    if not readers[0].typical:
        notes.append("The typical reader is missing, so the leaning is that of the personas.")
    return Reaction(
        leaning=leaning,
        why=_why(readers, leaning),
        readers=readers,
        asked=len(panel),
        dissent=sum(reader.leaning != leaning for reader in readers),
        winner=WINNERS[leaning] if len(orders) > 1 else None,
        model=client.name,
        notes=notes,
    )


def majority(readers: Sequence[Reader]) -> Leaning:
    (leaning, votes), *others = Counter(reader.leaning for reader in readers).most_common()
    return "mixed" if others and others[0][1] == votes else leaning


def objections(readers: Sequence[Reader]) -> list[Reader]:
    """Return the personas who were not pleased, harshest first, without repeated reasons."""
    displeased = [r for r in readers if not r.typical and r.leaning != "positive"]
    displeased.sort(key=lambda reader: _HARSHEST_FIRST.index(reader.leaning))
    by_reason: dict[str, Reader] = {}
    for reader in displeased:
        by_reason.setdefault(reader.reason, reader)
    return list(by_reason.values())[:_OBJECTIONS]


def _collect_opinions(
    client: ModelClient, orders: Sequence[Material], panel: Panel
) -> list[list[Opinion | Exception]]:
    """Return each reader's opinion or error, for each order of the texts."""
    comparing, size = len(orders) > 1, len(panel)
    turns = len(orders) * (1 if client.is_host else size)
    deadline = time.monotonic() + client.timeout_s * turns
    stop = Stop(client.stopping)

    def together(material: Material) -> list[Opinion | Exception]:
        reply = client.ask(questions.panel_question(material, panel), deadline, stop)
        return read_panel(reply, comparing, size)

    def alone(material: Material, persona: Persona | None) -> Opinion:
        reply = client.ask(questions.reader_question(material, persona), deadline, stop)
        return read_opinion(reply, comparing)

    def run(calls: Sequence[Callable[[], T]]) -> list[T | Exception]:
        try:
            return gather(calls, client.timeout_s, stop)
        finally:
            stop.set()  # Nobody will read a late answer.

    if client.is_host:
        runs = run([partial(together, order) for order in orders])
        return [[each] * size if isinstance(each, Exception) else each for each in runs]
    # The typical reader goes first, for a server that answers one call at a time.
    calls = [partial(alone, order, persona) for persona in panel for order in orders]
    results = run(calls)
    return [results[n :: len(orders)] for n in range(len(orders))]


def _reader(persona: Persona | None, opinions: Sequence[Opinion], material: Material) -> Reader:
    verdicts, reason = tuple(opinion.verdict for opinion in opinions), opinions[0].reason
    if len(verdicts) == 1:
        leaning = next(known for known in _HARSHEST_FIRST if known == verdicts[0])
    else:
        leaning = _BOTH_ORDERS.get(verdicts, "mixed")
        if leaning == "mixed" and set(verdicts) != {"tie"}:
            reason = "The choice changed when the versions were swapped, so it is a tie."
    return Reader(
        name=persona.name if persona else "Typical reader",
        typical=persona is None,
        quote=find_quote(opinions[0].quote, material.texts),
        reason=reason,
        leaning=leaning,
        sources=persona.sources if persona else [],
    )


def _without_invented_quotes(
    answers: Sequence[tuple[Reader, bool]],
) -> tuple[list[Reader], list[str]]:
    """Return the readers whose quote is in the text, and notes on those left out.

    Each reader comes with whether its quote has to be checked.
    """
    readers = [reader for reader, _ in answers]
    if not any(reader.quote for reader in readers):
        return readers, ["No reader quoted the text correctly, so trust these reasons less."]
    kept = [reader for reader, quoted in answers if reader.quote or not quoted]
    left_out = len(readers) - len(kept)
    return kept, [f"Left out {left_out} whose quote is not in the text."] if left_out else []


def _why(readers: Sequence[Reader], leaning: Leaning) -> str:
    lead = next((reader for reader in readers if reader.leaning == leaning), readers[0])
    against = next((r for r in objections(readers) if r.reason != lead.reason), None)
    if against is None:
        return lead.reason
    return f"{lead.reason.rstrip('.')}. Objection ({against.name}): {against.reason}"
