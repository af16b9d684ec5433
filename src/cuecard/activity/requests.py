"""Tells a request that states a task from one that only makes sense after another."""

import re

from cuecard.wordlists import word_set

_WORD = re.compile(r"\w[\w'’./@#-]*\w|\w")
_UNSPACED = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff]")
_FILLER = word_set(
    "a about again ahead all also am an and any are as at be both but by can continue could did do"
    " does doing done first for from go going good great has have hello here hey hi how i i'd i'm"
    " if in is it it's its just keep let let's lets like looks me more morning my no nope not now"
    " of ok okay on one option or our please pls proceed retry right should so some sounds still"
    " sure thank thanks that that's the them then there these they this those to too try up us was"
    " we were what what's when why will with would yeah yep yes you you're your"
)
# Steps that follow any work, and so say nothing about which.
_ROUTINE = word_set(
    "add address apply branch change changes ci comment comments commit create draft error errors"
    " fail failing fails feedback finish fix git implement issue issues lint main make merge"
    " message open plan pr problem push rebase review run test tests update work write"
)
_REPLY = re.compile(
    r"(?i)\W*(?:(?:ok(?:ay)?|hmm+|ah|oh|well|so)\W+)*(?:yes|yeah|yep|yup|no|nope|sure|but"
    r"|instead|actually|wait|still|same|again|or|that|those|it|they|go ahead|go for|h+m+|m+h+)\b"
)
# A report or an afterthought, where an order would start with a verb.
_REMARK = re.compile(
    r"(?i)\W*(?:ok(?:ay)?|oh|ah|well|so|and|also|the|there|this|my|you"
    r"|(?:i|we)(?!(?:['’]d| would)? (?:like|want|need)))\b"
)
_POINTER = re.compile(r"(?i)\b(?:it|this|that|these|those|them|there|the same|too|as well|again)\b")
_AUXILIARY = r"(?:is|are|was|were|does|do|did)"
# People often leave out the question mark, and then only the order of the words tells.
_QUESTION = re.compile(
    r"(?i)\W*(?:(?:q|question|ok(?:ay)?|oh|so|and|also|btw)\W+)*"
    rf"(?:(?:what|why|how|where|when|which|who|{_AUXILIARY})\b.*\?"
    rf"|(?:what|why|how|where|which|who)(?:['’]?s| {_AUXILIARY})\b)"
)
_ENOUGH = 2
_PLENTY = 5


def has_content(request: str) -> bool:
    """Return False for a greeting, thanks or a bare go-ahead."""
    return any(word not in _FILLER for word in _words(request))


def states_a_task(request: str) -> bool:
    """Return True if the request can be understood without those before it."""
    is_clear = _is_detailed(request) if _POINTER.search(request) else _weight(request) >= _ENOUGH
    return is_clear and not _REPLY.match(request)


def _is_detailed(request: str) -> bool:
    return _weight(request) >= _PLENTY


def stands_alone(request: str) -> bool:
    """Return True if the request says enough that the one before it need not be named."""
    return _is_detailed(request) and not is_remark(request)


def is_remark(request: str) -> bool:
    """Return True for a question, a report or an afterthought, which carry a conversation on."""
    return is_question(request) or _REMARK.match(request) is not None


def is_order(request: str) -> bool:
    """Return True if the request neither carries a conversation on nor points back into it."""
    return not (is_remark(request) or _POINTER.search(request))


def is_question(request: str) -> bool:
    return _QUESTION.match(request) is not None


def _weight(request: str) -> int:
    """Count the words that tell one task from another."""
    words = [word for word in _words(request) if word not in _FILLER and word not in _ROUTINE]
    return len(words) + len(_UNSPACED.findall(request)) // 3


def _words(request: str) -> list[str]:
    return _WORD.findall(request.lower().replace("’", "'"))
