"""Keeps an imported card from a host that reads the same text in a file of its own accord."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from cuecard import markdown
from cuecard.cards.globs import Glob
from cuecard.cards.wording import CONTEXT_MARK
from cuecard.context.cues import Cue
from cuecard.errors import InvalidError
from cuecard.files import file_stamp, is_inside
from cuecard.masking import mask
from cuecard.schema.cards import PAGE_ENDINGS, Card
from cuecard.schema.events import Event, FileQuery, LoadedFile
from cuecard.textfile import read_start

_COMMENT = re.compile(r"^[ \t]*<!--.*?(?:-->|\Z)", re.S | re.M)
_CODE_SPAN = re.compile(r"`[^`\n]*`")
_INCLUDE = re.compile(r"(?<!\S)@(\S{1,500}\.md)\b")
_MOST_HOPS = 4
_MOST_INCLUDES = 20


class _Page(NamedTuple):
    words: str
    is_source: bool


def host_has_it(card: Card, cue: Cue) -> bool:
    """Return True if the host already loads this card's text from a file such as CLAUDE.md."""
    if not (cue.event and card.source and card.source.endswith(PAGE_ENDINGS)):
        return False
    if card.guard or card.kind != "learning":
        return False
    opens_files = _opens_a_file_of(card, cue)
    if (key := f"{opens_files} {card.source}") not in cue.host_pages:
        cue.host_pages[key] = _pages(cue, cue.event, card.source, opens_files)
    # In its source a renamed heading is still the rule. Elsewhere it may be chance.
    parts = card.summary.split(CONTEXT_MARK)
    return any(
        texts and all(text in page.words for text in texts)
        for page in cue.host_pages[key]
        for texts in [_texts((*parts[-1 if page.is_source else 0 :], card.detail))]
    )


def _opens_a_file_of(card: Card, cue: Cue) -> bool:
    """Return True if the agent reads or edits a file that the card covers.

    That is when a host loads the instructions of a subfolder. Creating a file loads none.
    """
    tool, root = cue.event and cue.event.tool, cue.workspace.root
    if not tool or tool.kind not in ("read", "edit") or not card.on_file:
        return False
    if tool.kind == "edit" and not any(edit.old for edit in tool.edits):
        return False
    paths = [Path(path).relative_to(root) for path in cue.paths if is_inside(path, root)]
    return any(Glob(glob).matches(path.as_posix()) for glob in card.on_file for path in paths)


def _pages(cue: Cue, event: Event, source: str, opens_files: bool) -> list[_Page]:
    """Return what the host has loaded. One rule may stand in more files than its source."""
    root, cwd = cue.workspace.root, os.path.realpath(event.cwd)
    source = os.path.normpath(os.path.join(root, source))
    files = list(event.traits.loaded_files(FileQuery(root, cwd, source, opens_files)))
    if event.traits.cwd_follows_shell and cue.kind != "session_start" and cwd != root:
        # A `cd` loads nothing, and the session may have started at the root.
        at_root = set(event.traits.loaded_files(FileQuery(root, root, source, opens_files)))
        files = [file for file in files if file in at_root]
    seen: set[str] = set()
    return [
        _Page(words, path == source)
        for file in files
        for path, words in _with_includes(file, root, seen, _MOST_HOPS)
    ]


def _with_includes(
    file: LoadedFile, root: str, seen: set[str], hops: int
) -> Iterator[tuple[str, str]]:
    stamp = file_stamp(file.path)
    if not stamp or not stamp.is_regular or file.path in seen:
        return
    seen.add(file.path)
    words, included = _read(file, stamp)
    yield file.path, words
    for path in included if hops else ():
        # A host asks before a project's file may include one from outside it.
        if is_inside(path, root) or not is_inside(file.path, root):
            yield from _with_includes(LoadedFile(path, includes=True), root, seen, hops - 1)


@lru_cache(maxsize=128)
def _read(file: LoadedFile, _stamp: object) -> tuple[str, tuple[str, ...]]:
    """Return the words of the part that the host loads, and the files named with `@path`."""
    try:
        text = read_start(Path(file.path), file.most_bytes)
    except InvalidError:
        return "", ()
    text = _COMMENT.sub("", "\n".join(text.split("\n")[: file.most_lines]))
    names = []
    if file.includes and _INCLUDE.search(text):
        names = _INCLUDE.findall(_CODE_SPAN.sub("", markdown.without_fenced_code(text)))
    folder = os.path.dirname(file.path)
    paths = (os.path.join(folder, os.path.expanduser(name)) for name in names[:_MOST_INCLUDES])
    return _words(mask(text)), tuple(map(os.path.normpath, paths))


@lru_cache(maxsize=512)
def _texts(parts: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(words for text in parts if (words := _words(text)).strip())


def _words(text: str) -> str:
    """Return the bare words, since wrapping and emphasis may change while the rule stays."""
    return " " + " ".join(re.findall(r"[^\W_]+", text.casefold())) + " "
