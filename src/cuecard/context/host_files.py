"""Keeps an imported card from a host that reads the same text in a file of its own accord."""

import os
import re
from functools import lru_cache
from pathlib import Path

from cuecard.cards.globs import Glob
from cuecard.cards.wording import CONTEXT_MARK
from cuecard.context.cues import Cue
from cuecard.errors import InvalidError
from cuecard.files import file_stamp
from cuecard.masking import mask
from cuecard.schema.cards import Card
from cuecard.textfile import read_text

_PAGES = (".md", ".mdc", ".cursorrules")
_MOST_BYTES = 1024 * 1024
_MEMORY_INDEX, _MEMORY_INDEX_LINES = "MEMORY.md", 200
_CAN_INCLUDE = ("CLAUDE.md", "CLAUDE.local.md", "GEMINI.md")


def host_has_it(card: Card, cue: Cue) -> bool:
    """Return True if the host already loads this card's text from a file such as CLAUDE.md."""
    if not (cue.event and card.source and card.source.endswith(_PAGES)) or card.guard:
        return False
    source = os.path.join(cue.workspace.root, card.source)
    for file in _loaded(cue.event.traits.loads, cue.workspace.root, source):
        for page in _pages(file):
            # In its source a renamed heading is still the rule. Elsewhere it may be chance.
            parts = card.summary.split(CONTEXT_MARK)[-1 if file == source else 0 :]
            texts = _texts((*parts, card.detail))
            if texts and all(text in page for text in texts):
                return True
    return False


@lru_cache(maxsize=256)
def _loaded(loads: tuple[str, ...], root: str, path: str) -> tuple[str, ...]:
    """Return the source, if the host loads it, and the host's files beside it and at the root.

    One rule often stands in both CLAUDE.md and AGENTS.md, but its card names only one source.
    """
    names = [name for glob in loads if "*" not in (name := glob.removeprefix("**/"))]
    files = [os.path.join(at, name) for at in (root, os.path.dirname(path)) for name in names]
    if any(Glob(glob).matches(Path(path).as_posix().lstrip("/")) for glob in loads):
        files.append(path)
    return tuple(dict.fromkeys(files))


def _pages(path: str) -> list[str]:
    words, included = _page(path)
    return [words, *(_page(other)[0] for other in included)] if words else []


def _page(path: str) -> tuple[str, tuple[str, ...]]:
    stamp = file_stamp(path)
    if not stamp or not stamp.is_regular or stamp.size > _MOST_BYTES:
        return "", ()
    return _read(path, stamp)


@lru_cache(maxsize=128)
def _read(path: str, _state: object) -> tuple[str, tuple[str, ...]]:
    """Return the file's words, and the files that it includes with `@path`."""
    try:
        text = read_text(Path(path))
    except InvalidError:
        return "", ()
    folder, name = os.path.split(path)
    if name == _MEMORY_INDEX:
        text = "\n".join(text.split("\n")[:_MEMORY_INDEX_LINES])
    named = re.findall(r"(?<!\S)@(\S+\.md)\b", text)[:20] if name in _CAN_INCLUDE else []
    text = re.sub(r"(?ms)^[ \t]*<!--.*?-->", "", text)
    return _words(mask(text)), tuple(os.path.join(folder, os.path.expanduser(n)) for n in named)


@lru_cache(maxsize=512)
def _texts(parts: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(words for text in parts if (words := _words(text)).strip())


def _words(text: str) -> str:
    """Return the bare words, since wrapping and emphasis may change while the rule stays."""
    return " " + " ".join(re.findall(r"[^\W_]+", text.casefold())) + " "
