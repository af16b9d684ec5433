"""Removes secrets from text before it reaches a disk, a log or another machine.

There are two levels, because the two errors cost differently. `mask` is for what someone saves on
purpose, where a lost word damages a lesson. `mask_eagerly` and `excerpt` are for what Cuecard
records by itself, where a lost word costs nothing.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache, partial
from typing import Any

import re2

from cuecard.masking import forms, labels, programs, unnamed
from cuecard.masking.private import has_patterns, pattern_spans, without_private
from cuecard.masking.values import MASK, Sort, Span

__all__ = [
    "EXCERPT_CHARS",
    "MASK",
    "excerpt",
    "holds_secret",
    "mask",
    "mask_all",
    "mask_eagerly",
    "mask_private",
    "without_colour",
    "without_private",
]

EXCERPT_CHARS = 500

_ESCAPE_SEQUENCE = re.compile(r"\x1b\[[0-9;?]*[ -/]*[@-~]")
# What makes a value a secret may come after it, as in `echo VALUE | sudo -S`.
_LOOK_AHEAD = 1000
_PASSES = 4


def mask(text: str, *, by_form_only: bool = False) -> str:
    """Return `text` without secrets, and without lone surrogates, which no file can hold.

    Names, paths, references, code and prose stay. `by_form_only` is for patterns, where
    `password=.+` describes a secret but is none.
    """
    return _masked(text, forms.by_form if by_form_only else partial(_secrets, is_eager=False))


def mask_repeated(text: str) -> str:
    """Like `mask`, for a text that comes again and again, such as a project's briefing."""
    return mask(text) if has_patterns() else _mask_cached(text)


_mask_cached = lru_cache(maxsize=16)(mask)


def mask_eagerly(text: str) -> str:
    """Return `text` without anything that may be a secret, any random-looking value included."""
    return _masked(text, partial(_secrets, is_eager=True))


def mask_private(text: str) -> str:
    """Return `text` without its `<private>` parts only, for a card that is kept as typed."""
    return without_private(text, MASK).encode("utf-8", "replace").decode()


def mask_all(value: Any, level: Callable[[str], str] = mask) -> Any:
    """Mask every string in a JSON-like value."""
    if isinstance(value, str):
        return level(value)
    if isinstance(value, dict):
        for_patterns = partial(mask, by_form_only=True) if level is mask else level
        return {
            key: mask_all(item, for_patterns if key in ("pattern", "adds") else level)
            for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [mask_all(item, level) for item in value]
    return value


def holds_secret(text: str) -> bool:
    """Return True if `mask` may change `text`. It is quick, with false alarms but no misses."""
    if has_patterns() or without_private(text) != text:
        return True
    return bool(_hints().Match(without_colour(text).encode("utf-8", "replace")))


def excerpt(text: str, limit: int = EXCERPT_CHARS) -> str:
    """Return the start of `text`, masked eagerly before it is cut, so that no half is left."""
    text = without_private(text, MASK).strip()
    head = text[: limit + _LOOK_AHEAD]
    masked = mask_eagerly(head)
    if len(head) < len(text):
        # Masking may have shortened the head so far that its cut last word would show.
        masked = masked[: max(len(masked) - 100, len(MASK))] + "…"
    return masked if len(masked) <= limit else masked[: limit - 1] + "…"


def without_colour(text: str) -> str:
    return _ESCAPE_SEQUENCE.sub("", text) if "\x1b" in text else text


def _masked(text: str, find: Callable[[str], Iterable[Span]]) -> str:
    text = mask_private(text)
    # A colour code may stand inside a token.
    masked = plain = without_colour(text)
    data = plain.encode()
    if own := list(pattern_spans(data)):
        masked = MASK.encode().join(data[a:b] for a, b in _gaps(own)).decode("utf-8", "replace")
    # A mask can bring a value within a label's reach. Masking again later must change nothing.
    for _ in range(_PASSES):
        before, masked = masked, MASK.join(masked[a:b] for a, b in _gaps(find(masked)))
        if masked == before:
            break
    return text if masked == plain else masked


def _gaps(spans: Iterable[Span]) -> Iterator[tuple[int, int | None]]:
    """Yield what lies before, between and after the spans, which may overlap."""
    position = None
    for start, end in sorted(spans):
        if position is None or start > position:
            yield position or 0, start
        position = max(position or 0, end)
    yield position or 0, None


def _secrets(text: str, *, is_eager: bool) -> Iterator[Span]:
    least = Sort.EXAMPLE if is_eager else Sort.WORDS
    hinted = _hints().Match(text.encode()) or ()
    if 0 in hinted:
        yield from forms.by_form(text)
        yield from forms.in_addresses(text, least)
    if 1 in hinted:
        yield from programs.in_commands(text, least)
    named = labels.labels_in(text) if 2 in hinted else []
    yield from labels.after_labels(text, named, is_eager=is_eager)
    yield from unnamed.random_values(text) if is_eager else unnamed.random_values_near(text, named)


@cache
def _hints() -> Any:
    """Return the set that says, in one quick pass, which kinds of secret a text may hold."""
    hints = re2.Set.SearchSet()
    for hint in (forms.HINT, programs.HINT, labels.HINT):
        hints.Add(hint.encode())
    hints.Compile()
    return hints
