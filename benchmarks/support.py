"""What the benchmarks share: a throw-away installation, a seeded store, and fair timing."""

import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from pydoc_data.topics import topics
from statistics import median

import numpy as np
import psutil

from cuecard.app import App
from cuecard.edge import lifecycle, wire
from cuecard.edge.home import Home
from cuecard.recall.encoder import Encoder
from cuecard.recall.index import Indexer, IndexFile
from cuecard.recall.model_files import find_model
from cuecard.schema.cards import Card

RUNS = 60


@dataclass(frozen=True)
class Row:
    name: str
    value: float
    unit: str = ""
    bar: float | None = None
    """The most that `value` may be."""
    note: str = ""

    @property
    def missed(self) -> bool:
        return self.bar is not None and self.value > self.bar

    def __str__(self) -> str:
        bar = "" if self.bar is None else f"{'MISSED' if self.missed else 'bar'} {self.bar:g}"
        return f"{self.name:54}{self.value:8.2f} {self.unit:7}{bar:12}{self.note}".rstrip()


@dataclass(frozen=True)
class Timing:
    """Medians in seconds, of the thing measured and of a bare interpreter run in between."""

    own: float
    bare: float

    @property
    def ratio(self) -> float:
        return self.own / self.bare

    def row(self, name: str, bar: float | None = None) -> Row:
        note = f"{self.own * 1000:.1f} ms against {self.bare * 1000:.1f} ms"
        return Row(name, self.ratio, "x", bar, note)


class Installation:
    """A home that `cuecard init` has wired into Claude Code, and one project."""

    def __init__(self, root: Path) -> None:
        self.root, self.project, self.home = root, root / "project", Home(root / "state")
        models = os.environ.get("HF_HOME", str(Path.home() / ".cache" / "huggingface"))
        foreign = ("CUECARD_", "XDG_", "CLAUDE", "GH_", "GITHUB_")
        self.env = {name: text for name, text in os.environ.items() if not name.startswith(foreign)}
        self.env |= {"HOME": str(root), "CUECARD_HOME": self.home.root, "HF_HOME": models}

    def install(self) -> None:
        subprocess.run(["git", "init", "-q", self.project], check=True, env=self.env)
        self.run("init", "--host", "claude", "--yes")
        self.run("config", "set", "briefing.github", "false")
        hooks = json.loads((self.root / ".claude" / "settings.json").read_text())["hooks"]
        self._commands = {
            name: entries[0]["hooks"][0]["command"] for name, entries in hooks.items()
        }

    def run(self, *arguments: object) -> dict:
        command = [sys.executable, "-m", "cuecard", *map(str, arguments), "--json"]
        return json.loads(subprocess.check_output(command, cwd=self.project, env=self.env))

    def event(self, name: str, **fields: object) -> dict:
        """A Claude Code event, in a new session unless `session_id` is given."""
        ids = {"session_id": str(uuid.uuid4()), "prompt_id": str(uuid.uuid4())}
        if "tool_name" in fields:
            ids["tool_use_id"] = uuid.uuid4().hex
        return ids | {"hook_event_name": name, "cwd": str(self.project)} | fields

    def hook(self, event: dict) -> str:
        """Run the installed hook command as the host does, through a shell."""
        command = self._commands[event["hook_event_name"]]
        return self._spawn(["/bin/sh", "-c", command], json.dumps(event))

    def compare(self, action: Callable[[object], object], inputs: Iterable[object]) -> Timing:
        """Time `action` on each input, in turns with the hook's interpreter doing nothing."""
        own, bare = [], []
        for each in inputs:
            bare.append(seconds(self._spawn, [self.home.python, "-I", "-S", "-c", "pass"], ""))
            own.append(seconds(action, each))
        return Timing(median(own), median(bare))

    def seed(self, summaries: Iterable[str], *, synthetic_vectors: bool = True) -> None:
        """Fill the project with indexed cards, and start the manager on them."""
        self.stop()
        with closing(App(self.home)) as app:
            now, project = app.core.clock(), app.core.projects.locate(str(self.project)).project
            fields = {"project": project, "created_at": now, "updated_at": now}
            first = app.core.cards.last_change
            app.core.cards.put_many(
                Card(id=f"seed{number}", summary=text, **fields)
                for number, text in enumerate(summaries, first)
            )
            app.core.recall.wait_for_keywords(600)
            app.core.recall.close()
            if synthetic_vectors:
                _embed_at_random(app)
        self.run("manager", "start")
        self.wait_until_indexed()

    def embeddings(self) -> dict:
        _, body = wire.request(lifecycle.running(self.home), "GET", "/v1/manager")
        return json.loads(body)["embeddings"]

    def wait_until_indexed(self) -> None:
        while (state := self.embeddings())["pending"] or not state["ready"]:
            if not state["ready"] and "loads" not in state["problem"]:
                raise SystemExit(state["problem"])
            time.sleep(0.2)

    @property
    def manager(self) -> psutil.Process:
        return psutil.Process(lifecycle.running(self.home).pid)

    def stop(self) -> None:
        lifecycle.stop(self.home)

    def _spawn(self, command: list[str], text: str) -> str:
        options = {"cwd": self.project, "env": self.env, "stdout": subprocess.PIPE}
        return subprocess.run(command, input=text.encode(), check=True, **options).stdout.decode()


@contextmanager
def installation() -> Iterator[Installation]:
    with tempfile.TemporaryDirectory(prefix="cuecard-") as root:
        made = Installation(Path(root))
        try:
            made.install()
            yield made
        finally:
            made.stop()


def seconds(action: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


class Prose:
    """Endless technical English, with words as common or rare as in Python's reference manual."""

    def __init__(self, seed: int = 0) -> None:
        self.dice = random.Random(seed)

    def words(self, count: int) -> str:
        start = self.dice.randrange(len(_manual()) - count)
        return " ".join(_manual()[start : start + count])

    def name(self) -> str:
        return "_".join(word.lower() for word in self.dice.sample(_manual(), 2))

    def summary(self) -> str:
        return f"{self.words(12)} in {self.name()}.py, and {self.words(11)}."

    def summaries(self, count: int) -> Iterator[str]:
        return (self.summary() for _ in range(count))


@cache
def _manual() -> list[str]:
    return re.findall(r"[A-Za-z]+", " ".join(topics.values()))


def _embed_at_random(app: App) -> None:
    """A scan costs the same whatever the vectors hold, and the model needs minutes for 100,000."""
    encoder = Encoder(find_model(app.core.home, app.core.settings.get().recall.model))
    dice = np.random.default_rng(0)
    with closing(IndexFile(app.core.home.index)) as file, file.use() as index:
        Indexer(index, app.core.cards).use_model(encoder, lambda: None)
        index.keywords.compact()  # As the manager does after a bulk of changes.
        # The oldest card is left to the model, so that a hook can be seen to deliver it.
        numbers = index.vectors.wanted(-1)[:-1]
        for start in range(0, len(numbers), 5000):
            entries = index.keywords.entries(numbers[start : start + 5000])
            vectors = dice.standard_normal((len(entries), encoder.dimensions), np.float32)
            index.vectors.put(list(zip(entries, vectors, strict=True)))
