"""Finds generated values that nothing names outright."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from cuecard.masking.labels import Label, Names
from cuecard.masking.randomness import UUID, is_hex, is_random, is_word
from cuecard.masking.values import Span

_RUN = re.compile(r"(?<![A-Za-z0-9+/_-])[A-Za-z0-9+/_-]{10,}+={0,2}")
_STRETCH = re.compile(rf"{UUID.pattern}|[A-Za-z0-9]+")
_WITH_SIGNS = re.compile(
    r"(?<![^\s\"'`=:])(?=[\w-]{0,40}[!@#$%^&*?~])[A-Za-z0-9!@#$%^&*?~+_-]{10,80}+(?![^\s\"'`,.;)])"
)
_AFTER_PUBLIC_NAME = re.compile(
    r"(?i)(?:\b(?:commits?|sha\d*|md5|hash|digest|checksum|rev|revision|head|ssh-\w+|integrity)"
    r"\W{1,4}|\bgit (?:-C \S+ )?(?:cat-file|rev-\w+|show|diff|log"
    r"|checkout|reset|revert|rebase|cherry-pick|fetch|merge|branch|switch|restore)"
    r"\b[^\n|;&]*|\w@)$"
)
_AFTER_ID = re.compile(r"(?i)(?:(?:\b|_)(?:id|uuid|pod|branch|build|request|trace)\W{1,4})$")
_SENTENCE_END = re.compile(r"[.!?;]\s|[。；]|\n\s*\n|(?<![:|>=-])\n")
_NAMES_IT = re.compile(r"(?i)[\"'`]? (?:as|is|for|als|como|comme) (?:[\w-]+ ){0,3}")
_EXTENSION = re.compile(r"\.[a-z]{1,5}\b|\\[A-Z]")
_PLAIN = re.compile(r"[-_/]*+(?:(?:[A-Z]?[a-z]{1,15}+|[A-Z]{1,15}+|\d{1,15}+)(?:[-_/]++|$))++")
_REACH = 60


def random_values(text: str) -> Iterator[Span]:
    """Yield whatever looks generated, but for commits, digests and the folders of a path."""
    for run in _RUN.finditer(text):
        yield from _random_parts(run)
    for word in _WITH_SIGNS.finditer(text):
        if _is_mixed(word[0]) and re.search(r"\d", word[0]) and is_random(word[0]):
            yield word.span()


def random_values_near(text: str, labels: list[Label]) -> Iterator[Span]:
    """Yield the generated values in a sentence that has just spoken of a secret."""
    labels = [label for label in labels if label.names is not Names.ANYTHING or _is_key(label)]
    ends = [label.end for label in labels]
    for start, end in random_values(text) if labels else ():
        lead = text[max(start - 16, 0) : start]
        if lead.endswith(("/", "-", "_", ".")) or _AFTER_ID.search(lead):
            continue
        following = bisect_left(ends, start + 1)
        if following and start - ends[following - 1] <= _REACH:
            label = labels[following - 1]
            between = text[label.end : start]
            is_near = label.names is not Names.ANYTHING or len(between.split()) <= 3
            if is_near and not _SENTENCE_END.search(between):
                yield start, end
        next_label = labels[following].start if following < len(labels) else end
        if next_label - end <= _REACH and _NAMES_IT.fullmatch(text, end, next_label):
            yield start, end


def _is_key(label: Label) -> bool:
    return label.name.lower().endswith(("key", "cookie", "clave", "clé", "chave", "chiave", "pat"))


def _random_parts(run: re.Match[str]) -> Iterator[Span]:
    text, word = run.string, run[0]
    if _PLAIN.fullmatch(word):
        return
    before = text[max(run.start() - 120, 0) : run.start()]
    is_file = bool(_EXTENSION.match(text, run.end())) or before.endswith((".", "\\"))
    has_folders = "/" in word and (is_file or any(map(_is_folder, word.split("/"))))
    is_name = re.fullmatch(r"[a-z0-9_/-]+|[A-Z0-9_]+", word) and re.search(r"[-_/]", word)
    if not (has_folders or is_name or before.endswith("/tmp.")):
        if _is_generated(word) and not _is_public(word, before):
            yield run.span()
        return
    in_url = bool(re.search(r"://\S*$", before))
    in_path = (has_folders or is_file) and not in_url
    for stretch in _STRETCH.finditer(text, run.start(), run.end()):
        part = stretch[0]
        if len(part) < 16 or not _is_generated(part):
            continue
        if in_path and not (_is_mixed(part) and len(part) >= 20):
            continue
        if not _is_public(part, text[max(stretch.start() - 120, 0) : stretch.start()]):
            yield stretch.span()


def _is_folder(name: str) -> bool:
    words = re.split(r"[-_]", name)
    return sum(len(word) for word in words if word.islower() and is_word(word)) > len(name) / 2


def _is_generated(word: str) -> bool:
    """Return True for a random word. One in a single case must be long, since ids look so too."""
    if not _is_mixed(word):
        return len(word) >= 16 and is_random(word)
    return (len(word) >= 12 or bool(re.search(r"\d", word))) and is_random(word)


def _is_mixed(word: str) -> bool:
    return word != word.lower() and word != word.upper()


def _is_public(word: str, before: str) -> bool:
    if re.match(r"sha\d+-", word):
        return True
    return (is_hex(word) or word.startswith("AAAA")) and bool(_AFTER_PUBLIC_NAME.search(before))
