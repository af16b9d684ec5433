"""Unwanted cards in a session of 200 cues, through the installed hook.

The 50 cards, the cues and the cards that each cue wants are model-written and model-labelled.
The gate was not fitted to them.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from benchmarks.support import Installation, Row, installation

DATA = Path(__file__).parent / "data"


def rows() -> Iterator[Row]:
    cards, cues = dict(_table("session_cards.tsv")), _table("session_cues.tsv")
    names = list(cards)
    called_for = {name for _, wanted, _ in cues for name in wanted.split(",") if name}
    with installation() as cuecard:
        cuecard.seed(cards.values(), synthetic_vectors=False)
        # A briefing would give cards away before any cue could call for them.
        cuecard.run("config", "set", "briefing.learnings", "false")
        for sensitivity in ("quiet", "balanced", "eager"):
            cuecard.run("config", "set", "recall.sensitivity", sensitivity)
            useful = unwanted = 0
            for kind, wanted, text in cues:
                event = _event(cuecard, kind, text) | {"session_id": sensitivity}
                # The line for the user names each card again.
                for number in set(re.findall(r"\[seed(\d+)\]", cuecard.hook(event))):
                    is_wanted = names[int(number)] in wanted.split(",")
                    useful, unwanted = useful + is_wanted, unwanted + (not is_wanted)
            note = f"and {useful} of the {len(called_for)} cards called for"
            yield Row(f"{len(cues)} cues, {sensitivity}: unwanted", unwanted, "cards", note=note)


def _event(cuecard: Installation, kind: str, text: str) -> dict:
    if kind == "prompt":
        return cuecard.event("UserPromptSubmit", prompt=text)
    if kind in ("read", "edit"):
        path = {"file_path": str(cuecard.project / text)}
        return cuecard.event("PreToolUse", tool_name=kind.title(), tool_input=path)
    command, _, output = text.replace("\\n", "\n").partition("\n")
    call = {"tool_name": "Bash", "tool_input": {"command": command}}
    if kind == "error":
        return cuecard.event("PostToolUseFailure", error=f"Exit code 1\n{output}", **call)
    if kind == "output":
        return cuecard.event("PostToolUse", tool_response={"stdout": output}, **call)
    return cuecard.event("PreToolUse", **call)


def _table(name: str) -> list[list[str]]:
    return [line.split("\t") for line in (DATA / name).read_text(encoding="utf-8").splitlines()]
