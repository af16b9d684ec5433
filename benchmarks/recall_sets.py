"""Labelled recall sets, and stores of a chosen size built from them.

A set is a folder with `notes.jsonl` (id, text, group) and `queries.jsonl` (id, text, kind, group,
relevant). A query whose id starts with `o-` is off-topic; any other without notes is a near miss.
"""

import ast
import json
import random
import sysconfig
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from cuecard.recall import Query
from cuecard.schema.cards import project_shelf

SIZES = (12, 100, 1_000, 10_000)
AS_GIVEN = 0
"""In place of a size: each group of notes as it is."""


@dataclass(frozen=True)
class Case:
    set: str
    size: int
    query: Query
    right: frozenset[str]
    off_topic: bool


def arrange(folder: Path) -> tuple[dict[str, dict[str, str]], list[Case]]:
    """Each project's cards by id, and every query at every size."""
    filler = iter(docstrings())
    extra = SIZES[-1] - SIZES[-2]
    projects = {"filler": {f"filler-{n}": next(filler) for n in range(extra)}}
    spare = [next(filler) for _ in range(SIZES[-2])]
    cases = []
    for path in sorted(folder.glob("*/notes.jsonl")):
        notes, queries = _lines(path), _lines(path.with_name("queries.jsonl"))
        for group in sorted({note["group"] for note in notes}):
            name = f"{path.parent.name}-{group}"
            texts = {note["id"]: note["text"] for note in notes if note["group"] == group}
            asked = [query for query in queries if query["group"] == group]
            top_up = spare[: max(SIZES[-2] - len(texts), 0)]
            projects[f"{name}-more"] = {f"{name}-more-{n}": text for n, text in enumerate(top_up)}
            for size, more in (
                (SIZES[0], []),
                (SIZES[1], []),
                (AS_GIVEN, []),
                (SIZES[2], [f"{name}-more"]),
                (SIZES[3], [f"{name}-more", "filler"]),
            ):
                ids, dice = list(texts), random.Random(name)
                dice.shuffle(ids)
                parts = max(round(len(ids) / size), 1) if size in SIZES[:2] else 1
                home = {note: f"{name}-{parts}-{n % parts}" for n, note in enumerate(ids)}
                for note, project in home.items():
                    projects.setdefault(project, {})[f"{project}-{note}"] = texts[note]
                for query in asked:
                    project = home[(query["relevant"] or [dice.choice(ids)])[0]]
                    right = {f"{project}-{n}" for n in query["relevant"] if home[n] == project}
                    cue = _cue(query, [project_shelf(each) for each in (project, *more)])
                    off_topic = query["id"].startswith("o-")
                    cases.append(Case(path.parent.name, size, cue, frozenset(right), off_topic))
    return projects, cases


def docstrings() -> Iterator[str]:
    """Real technical sentences to fill a large store with: those of the installed Python code."""
    seen = set()
    for root in ("stdlib", "purelib"):
        files = sorted(Path(sysconfig.get_path(root)).rglob("*.py"))
        random.Random(0).shuffle(files)
        for file in files:
            if root == "stdlib" and {"test", "site-packages"} & set(file.parts):
                continue
            try:
                with warnings.catch_warnings(action="ignore"):
                    nodes = list(ast.walk(ast.parse(file.read_bytes())))
            except (SyntaxError, ValueError):
                continue
            for node in nodes:
                if isinstance(node, ast.FunctionDef | ast.ClassDef):
                    text = " ".join((ast.get_docstring(node) or "").split()[:30])
                    if len(text) > 40 and text not in seen:
                        seen.add(text)
                        yield text


def _cue(query: dict, shelves: list[str]) -> Query:
    text, command = query["text"], ""
    if query["kind"] == "error":
        command, _, text = text[2:].partition("\n") if text[:2] == "$ " else ("make", "", text)
    return Query(shelves, text, query["kind"], command)


def _lines(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
