"""Splits what a user typed into their own sentences, without what they pasted or quoted."""

import re
from dataclasses import dataclass

from cuecard.markdown import without_fenced_code
from cuecard.masking import without_private

_QUOTED = re.compile(r"^(?:[ \t]*[>|]| {4}|\t).*", re.M)
_BULLET = re.compile(r"^(?:[-*+•]|\d+[.)])\s+")
_SPAN_OR_END = re.compile(
    r"`[^`\n]{1,200}`|\"[^\"\n]{1,400}\"|“[^”\n]{1,400}”"
    r"|(?P<end>(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<![.!?।؟]{2})[.!?।؟]++\s+|[。！？]+)"
)
_UNFINISHED = re.compile(r"(?i)(?:,|n't|\b(?:never|not|no|ever|always|to|the|an?|and|or|of))$")
_WRAPPED_LINE = 70
_COLONS = (":", "：")
_OPENING = re.compile(
    r"(?i)(?:(?:ok|okay|also|and|but|please|btw|ugh|argh|oh|hey|hmm|actually)\b[\s,:!]*"
    r"|(?:no|nope|yes|again|note|wait|well) ?[,:!]+\s*)*"
)


@dataclass(frozen=True, slots=True)
class Sentence:
    text: str
    lead: str = ""
    """The line with a colon that it stands under, such as "Never:", which is part of its sense."""


def sentences(typed: str) -> list[Sentence]:
    """Return the sentences outside fenced code, quotations, tables and indented lines."""
    # In a chat, people open and close a fence in the middle of a line, which Markdown does not.
    text = re.sub("`{3,}", r"\n\g<0>\n", without_private(typed))
    found: list[Sentence] = []
    lead = before = ""
    for line in _unwrapped(_QUOTED.sub("", without_fenced_code(text))):
        bare = _BULLET.sub("", line)
        if line and line == bare and not before.endswith(_COLONS):
            lead = ""
        ends = [match.end() for match in _SPAN_OR_END.finditer(bare) if match["end"]]
        parts = [bare[a:b].strip() for a, b in zip([0, *ends], [*ends, len(bare)], strict=True)]
        found += [Sentence(part, lead) for part in parts if part]
        lead, before = parts[-1] if bare.endswith(_COLONS) else lead, line
    return found


def without_opening(sentence: str) -> str:
    """Return the sentence without words such as "No," and "please" at its start."""
    return _OPENING.sub("", sentence, count=1)


def _unwrapped(text: str) -> list[str]:
    """Return the lines, joining those that are broken in the middle of a sentence."""
    lines: list[list[str]] = []
    before = ""
    for line in map(str.strip, text.splitlines()):
        is_wrapped = len(before) >= _WRAPPED_LINE and line[:1].islower() and before[-1] != ":"
        if line and not _BULLET.match(line) and (is_wrapped or _UNFINISHED.search(before[-8:])):
            lines[-1].append(line)
        else:
            lines.append([line])
        before = line
    return [" ".join(parts) for parts in lines]
