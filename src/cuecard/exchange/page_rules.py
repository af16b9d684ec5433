"""Turns a page of instructions into rules that each keep their meaning when read alone.

Under `# Never`, "push to main" means its opposite. No list of words can tell every such heading,
lead-in or tag, so a rule keeps all of them, apart from those that only name the page.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from cuecard.cards.wording import CONTEXT_MARK
from cuecard.exchange.fields import split_summary
from cuecard.exchange.page_parts import Part, is_label, parts_of
from cuecard.text import UNSPACED_SCRIPTS
from cuecard.wordlists import word_set

_PAGE_WORDS = word_set(
    "a the and for of to in our this my with agent agents ai assistant claude code coding codex"
    " copilot cursor cursorrules gemini github md mdc local project repo repository codebase"
    " development developer dev contributing contributor guide guidance guideline guidelines"
    " instruction instructions rule rules note notes memory index context conventions standards"
    " style overview general working configuration prompt file system docs details div p section"
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[^a-z\s])|(?<=[。！？])")
_POINTS_AHEAD = re.compile(
    r"(?i)\b(?:following|follows|these|below)\b|以下|下列|(?:[:：…]|\.{3})[*_]*$"
)
_FORBIDS = re.compile(
    r"(?i)\b(?:never|not|no|avoid|forbid\w*|prohibit\w*|banned)\b|n['’]t\b|禁止|不"
)
_WARNS = re.compile(
    r"(?i)\b(?:anti|bad|wrong|mistake|pitfall|deprecat|obsolete|outdated|old\b|legacy|dis(?:allow|c)"
    r"|un(?:safe|supp)|danger|reject|don.?ts|stop|caution|ignore|only|off.limits)|[❌🚫⛔✗✘🛑]"
)
_NAMES_A_GUIDE = re.compile(r"(?i)\b(?:guide|guidelines|instructions|repository|best practices)$")
_ORDER = re.compile(
    r"(?i)(?:\w+: )?(?:always|use|never|do not|don['’]t) (?!do |ever |under |in |on |at )\S+"
    r"(?!.*\b(?:this|those|them|such|listed|list|any)\b) \S+"
)
_LONGEST_LEAD_IN = 120
_WORDS_OF_A_BARE_LABEL = 3

_NAMES_RULES = re.compile(
    r"(?i)\b(?:rules?|guidelines?|principles?|conventions?|standards?|practices|requirements"
    r"|style|never|always|avoid|don['’]t|forbidden|pitfalls|mistakes|gotchas)\b|规则|规范|原则"
)
_NAMES_STEPS = re.compile(
    r"(?i)\b(?:steps?|workflows?|process|procedure|flow|order|sequence|priority|precedence|how"
    r"|set ?up|install\w*|deploy\w*|releas\w*|quick ?start|getting started|adding|creating)\b"
    r"|^to \w+|步骤|流程"
)
_CONTINUES = re.compile(
    r"(?i)^\W*(?:first|then|next|finally|afterwards|after that|repeat|otherwise|step \d)\b"
)
_STATES_A_RULE = re.compile(r"(?i)\b(?:always|never|do not|don['’]t|avoid|prefer|must|should)\b")
_MOST_STEPS = 9
_WORDS_OF_A_BARE_STEP = 2


@dataclass(frozen=True, slots=True)
class PageRule:
    """One list item or paragraph of a page, with the code, table or steps that follow it."""

    line: int
    summary: str
    """Empty for a heading that says nothing and has nothing below it."""
    detail: str
    text: str


def rules_of(page: str, first_line: int = 1, names: Sequence[str] = ()) -> Iterator[PageRule]:
    """Yield the rules of a page. `names` are the project's, which a title may repeat."""
    plain = _PAGE_WORDS.union(*map(_words, names))
    parts = parts_of(page, first_line)
    above: list[Part] = []
    run: list[Part] = []
    for at, part in enumerate(parts):
        if part.kind not in ("heading", "open", "close"):
            run.append(part)
            if at + 1 == len(parts) or parts[at + 1].kind in ("heading", "open", "close"):
                yield from _section(run, [each.text for each in above])
                run = []
            continue
        if part.kind == "close":
            above = [each for each in above if each.line < part.level]
            continue
        while part.kind == "heading" and above and above[-1].level >= part.level:
            above.pop()
        only_names = part.level < 2 or at == 0
        only_names &= _only_names_the_page(part.text, plain, is_title=at == 0)
        following = parts[at + 1] if at + 1 < len(parts) else None
        if part.kind == "heading" and _is_empty(part, following) and not only_names:
            rule = _rule(part, [each.text for each in above])
            says_something = re.search(rf"\w\W+\w|[{UNSPACED_SCRIPTS}]{{4}}", part.text)
            yield rule if says_something else replace(rule, summary="")
        elif part.kind == "open" and following and (lead_in := _lead_in_before(parts, at)):
            above.append(replace(part, text=lead_in if only_names else f"{lead_in} {part.text}"))
        else:
            above.append(replace(part, text="") if only_names else part)


def _only_names_the_page(text: str, plain: frozenset[str], *, is_title: bool) -> bool:
    if is_title and _NAMES_A_GUIDE.search(text):
        return not (_FORBIDS.search(text) or _WARNS.search(text))
    return _words(text) <= plain


def _lead_in_before(parts: list[Part], at: int) -> str:
    """Return the sentence that introduces the tag at `at`, as `Never do this:` may."""
    before = parts[at - 1] if at else None
    is_lead_in = before and before.kind == "paragraph" and _only_introduces(before.text)
    return _lead_in(before.text) if before and is_lead_in else ""


def _is_empty(heading: Part, following: Part | None) -> bool:
    if following is None or following.kind == "close":
        return True
    return following.kind == "heading" and following.level <= heading.level


def _section(parts: list[Part], labels: list[str]) -> Iterator[PageRule]:
    """Yield the rules of the paragraphs and lists between two headings."""
    lead_ins: list[str] = []
    for at, part in enumerate(parts):
        before = parts[at - 1] if at else None
        following = parts[at + 1] if at + 1 < len(parts) else None
        context = [*labels, *lead_ins]
        if part.kind == "item":
            yield from _item(part, context)
        elif part.kind == "numbered" and not _are_steps(part, context):
            for item in part.items:
                yield from _item(item, context)
        elif part.kind != "paragraph":
            yield _rule(part, context)
        else:
            # A lead-in reaches over one paragraph of explanation, and no further than its list.
            if not (before and before.kind == "paragraph" and _only_introduces(before.text)):
                lead_ins = []
            heads_a_list = following is not None and following.kind != "paragraph"
            introduces = _only_introduces(part.text) and (heads_a_list or _is_marked(part.text))
            if not (following and introduces):
                yield _rule(part, [*labels, *lead_ins])
            if introduces or (following and heads_a_list and not _is_apart(part.text, following)):
                lead_ins = [*lead_ins[-1:], _lead_in(part.text)]


def _item(item: Part, labels: list[str]) -> Iterator[PageRule]:
    """Yield a list item, or the items nested in it if it is only their label."""
    label, _, nested = item.text.partition("\n")
    inner = parts_of(nested, item.line + 1) if nested and is_label(label) else []
    if len(inner) > 1 and _is_marked(label) and all(part.kind == "item" for part in inner):
        for part in inner:
            yield from _item(part, [*labels, label])
    else:
        yield _rule(item, labels)


def _is_marked(text: str) -> bool:
    """Return True if its form shows that a text introduces more: a colon, bold or a sign."""
    is_bold = re.fullmatch(r"\W*(\*\*|__)[^*]+\1\W*", text) is not None
    has_sign = not text[0].isascii() and not text[0].isalnum()
    return _POINTS_AHEAD.search(text) is not None or is_bold or has_sign


def _only_introduces(text: str) -> bool:
    """Return True if a paragraph says nothing without what follows it, and fits in a summary."""
    if "\n\n" in text or len(text) > 2 * _LONGEST_LEAD_IN or len(_sentences(text)) > 1:
        return False
    if is_label(text) and (_is_marked(text) or len(text.split()) <= _WORDS_OF_A_BARE_LABEL):
        return True
    return _POINTS_AHEAD.search(text) is not None


def _is_apart(paragraph: str, following: Part) -> bool:
    """Return True if a paragraph is a whole order, and the list below it gives other orders."""
    first = (following.items or [following])[0].text
    is_sentence = re.match(r"[A-Z][a-z]+ ", first) is not None
    return is_sentence and not _POINTS_AHEAD.search(paragraph) and bool(_ORDER.match(paragraph))


def _lead_in(paragraph: str) -> str:
    """Return what the items of a list keep of the paragraph above it."""
    prose, _, code = paragraph.partition("\n\n")
    sentences = _sentences(prose)
    pointing = [sentence for sentence in sentences if _POINTS_AHEAD.search(sentence)]
    if code and not any(map(_FORBIDS.search, pointing)):
        return ""  # It introduces its code.
    if len(prose) <= _LONGEST_LEAD_IN:
        return prose
    kept = pointing or sentences[-1:]
    if not any(map(_FORBIDS.search, kept)):
        kept += [s for s in sentences if _FORBIDS.search(s) and re.search(r"(?i)\bth(is|ose)\b", s)]
    return " ".join(sentence for sentence in sentences if sentence in kept)


def _sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(" ".join(text.split())) if sentence]


def _are_steps(numbered: Part, labels: list[str]) -> bool:
    """Return True if a numbered list is one procedure, and False if it is separate rules."""
    firsts = [item.text.partition("\n")[0] for item in numbered.items]
    if any(map(_CONTINUES.match, firsts)):
        return True
    for label in [label for label in labels if label][:-3:-1]:
        if re.search(r"(?i)\b(?:steps|order)\b", label):
            return True
        if _NAMES_RULES.search(label) or _FORBIDS.search(label):
            return False
        if _NAMES_STEPS.search(label):
            return 2 * sum(bool(_STATES_A_RULE.search(first)) for first in firsts) <= len(firsts)
    if len(firsts) > _MOST_STEPS or any(map(_STATES_A_RULE.search, firsts)):
        return False
    is_timed = any(re.match(r"(?i)\W*(?:when|before|after|if)\b", each) for each in labels[-1:])
    return is_timed or all(f.isascii() and len(f.split()) <= _WORDS_OF_A_BARE_STEP for f in firsts)


def _rule(part: Part, context: list[str]) -> PageRule:
    labels = [re.sub(r"\*\*|__(?!\w)|(?<!\w)__(?=\w+ )", "", label) for label in context]
    labels = [" ".join(label.split()).strip(":： ").removesuffix(".") for label in labels]
    lead, rest = split_summary(part.text) if part.kind != "code" else ("", part.text)
    summary = CONTEXT_MARK.join(filter(None, [*labels, lead])) or split_summary(part.text)[0]
    return PageRule(part.line, summary, rest, part.text)


def _words(text: str) -> set[str]:
    """Return the words of a title, and any sign in it that forbids."""
    return set(re.findall(r"[^\W_]+|[❌🚫⛔✗✘🛑]", text.casefold()))
