"""The user's own words: `remember:` and standing corrections."""

import re

from cuecard.markdown import without_fenced_code

_MAX_PROMPT = 1200
_MAX_SENTENCE = 240
_MAX_CORRECTIONS = 2

_REMEMBER = re.compile(r"\s*remember ?[:：]", re.I)
_QUOTED = re.compile(r"^(?:[ \t]*[>|]| {4}|\t).*", re.M)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")
_OPENING = re.compile(r"(?i)(?:(?:no|nope|ok|okay|also|and|but|please|again|btw|note)\b[\s,:!-]*)*")
_PLACE = r"(?:in|for) (?:this|our) (?:repo|repository|project|codebase|code base|team)"
_LASTING = rf"from now on|going forward|in (?:the )?future|{_PLACE}"
_VERB = (
    r"(?:use|run|add|call|write|put|keep|commit|push|edit|import|install|name|prefer|make|create"
    r"|delete|remove|touch|modify|change|merge|rebase|deploy|check|ask|format|pin|mock|log|include"
    r"|pass|set|start|test|update|skip|hard-?code|disable|store|return|wrap|sign|squash|force-push"
    r"|amend|avoid|follow|leave|print|reply|answer|open|build|lint|bump|validate|escape|do)\b"
)
_STANDING = re.compile(
    rf"(?:(?:we|you) (?:should |must )?)?(?:never(?: ever)?|always|do(?:n't| not) ever) {_VERB}"
    rf"|(?:{_LASTING}),? (?:please |we |you should )?"
    rf"(?:never |always |only |do(?:n't| not) )?{_VERB}"
    rf"|(?:do(?:n't| not) |only )?{_VERB}.*\b(?:from now on|going forward|anymore|ever again)\b"
    rf"|(?:do(?:n't| not) use|only use|use .* (?:not|instead of|never)|prefer .* over) .*{_PLACE}"
    rf"|do(?:n't| not) use .*\b(?:here|{_PLACE})[,;] *(?:we )?use "
    r"|we (?:do(?:n't| not) use|only use|use \S+(?: here)?, (?:not|never)) "
    r"|stop using \S+(?: here)?[,;] *use ",
    re.I,
)
_PASSING = re.compile(
    r"(?i)\b(?:for now|right now|this time|today|yet|until|just this|in this case"
    r"|(?:this|that) (?:task|pr|one|session|chat|run|step))\b|\b(?:do|use|run) (?:that|this|it)\W*$"
)
_INSTEAD = re.compile(r"(?i)(?:always )?(?:use|prefer|run|instead)\b")


def remembered(prompt: str) -> str | None:
    """What follows `remember:`, or None for any other prompt."""
    found = _REMEMBER.match(prompt)
    return prompt[found.end() :].strip() if found else None


def corrections(prompt: str) -> list[str]:
    """Sentences that lay down a lasting rule. A long prompt is mostly pasted text, and has none."""
    if len(prompt) > _MAX_PROMPT:
        return []
    text = _without_pasted_text(prompt).replace("’", "'")
    sentences = [_without_opening(sentence.strip()) for sentence in _SENTENCE_END.split(text)]
    found: list[str] = []
    for sentence, following in zip(sentences, [*sentences[1:], ""], strict=True):
        if _is_standing(sentence) and not any(sentence in earlier for earlier in found):
            goes_on = _INSTEAD.match(following) and "?" not in following and len(following) < 100
            found.append(f"{sentence} {following}" if goes_on else sentence)
    return found if len(found) <= _MAX_CORRECTIONS else []


def _without_pasted_text(prompt: str) -> str:
    """Return the prompt without fenced code, quotations, tables and indented lines."""
    # In a chat, people open and close a fence in the middle of a line, which Markdown does not.
    text = re.sub("`{3,}", r"\n\g<0>\n", prompt)
    return _QUOTED.sub("", without_fenced_code(text))


def _without_opening(sentence: str) -> str:
    return _OPENING.sub("", sentence, count=1)


def _is_standing(sentence: str) -> bool:
    if len(sentence) > _MAX_SENTENCE or len(sentence.split()) < 3 or sentence.endswith("?"):
        return False
    return _STANDING.match(sentence) is not None and not _PASSING.search(sentence)
