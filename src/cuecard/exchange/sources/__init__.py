"""The formats that `import` reads."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from cuecard.errors import InvalidError
from cuecard.exchange.found import Found, Reading
from cuecard.exchange.sources import jsonl


@dataclass(frozen=True, slots=True)
class Source:
    name: str
    recognises: Callable[[Path], bool]
    read: Callable[[Reading], Iterator[Found]]


SOURCES = (Source("jsonl", jsonl.recognises, jsonl.read),)


def source_for(path: Path, name: str | None) -> Source:
    names = ", ".join(source.name for source in SOURCES)
    for source in SOURCES:
        if source.name == name.lower() if name else source.recognises(path):
            return source
    if name:
        raise InvalidError(f"--from: {name[:40]!r} is not a format. Use one of {names}.")
    raise InvalidError(f"The format of {path} is not known. Name it with --from: {names}.")
