"""Finds `[cue:...]` markers in a prompt. The stub needs this too, for when the manager is down."""

import re

from .envelopes import unwrapped

ROLE_ACTIONS = ("use", "status", "refresh", "off")
CARD_ACTIONS = ("keep", "drop")
MARKER = re.compile(
    r"\[(?:cue|rabi):(?:(?:use|bind) +([^\[\]\s][^\[\]\n]{0,99})|(status|refresh|off)"
    r"|(keep|drop)( [^\[\]\n]{0,2000})?)\]",
    re.I | re.A,
)
_START = re.compile(r"\[(?:cue|rabi):", re.I | re.A)
_BULLETS = r"(?:(?:[-*+]|\d+[.)])\s+)*"
_FENCE = re.compile(_BULLETS + r"(`{3,}(?=[^`]*$)|~{3,})")
_QUOTE = re.compile(_BULLETS + "[>|]")
_TICKS = re.compile(r"`+")


def find_markers(prompt: str, actions: tuple[str, ...] = ROLE_ACTIONS) -> list[tuple[str, str]]:
    """Return `(action, name)` for each marker outside code, quotations and a host's own text."""
    if not _START.search(prompt):
        return []
    markers = [
        ((found[2] or found[3] or "use").lower(), (found[1] or found[4] or "").strip())
        for paragraph in _prose(unwrapped(prompt)).split("\n\n")
        for found in MARKER.finditer(_without_code_spans(paragraph))
    ]
    return [marker for marker in markers if marker[0] in actions]


def _prose(text: str) -> str:
    lines, fence = [], ""
    for line in text.splitlines():
        bare = line.strip()
        if fence:
            fence = "" if bare.startswith(fence) and not bare.strip(fence[0]) else fence
        elif opening := _FENCE.match(bare):
            fence = opening[1]
        elif not _QUOTE.match(bare):
            lines.append(bare)
            continue
        lines.append("")
    return "\n".join(lines)


def _without_code_spans(text: str) -> str:
    """Return the text without its code spans.

    A span ends at the next run of as many backticks. A run with no partner is plain text.
    """
    runs = list(_TICKS.finditer(text))
    last = {len(run[0]): index for index, run in enumerate(runs)}
    kept, start, open_length = [], 0, 0
    for index, run in enumerate(runs):
        if len(run[0]) == open_length:
            start, open_length = run.end(), 0
        elif not open_length and last[len(run[0])] > index:
            kept.append(text[start : run.start()])
            open_length = len(run[0])
    return "\n".join([*kept, text[start:]])
