"""A wheel and a git URL, installed with pip, pipx and `uv tool` on each supported Python.

It installs the last commit. `python3.11` to `python3.14` must be on PATH.
"""

import itertools
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.support import Row

CHECKOUT = Path(__file__).resolve().parent.parent
UV = CHECKOUT / ".tools" / "uv" / "bin" / "uv"
PYTHONS = ("3.11", "3.12", "3.13", "3.14")
FACT = "Deploys need the VPN"


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory(prefix="cuecard-installs-") as folder:
        root = Path(folder)
        run(["git", "clone", "-q", CHECKOUT, root / "source"])
        run([UV, "build", "--quiet", "--wheel", "--out-dir", root, root / "source"])
        run([UV, "venv", "--quiet", "--python", sys.executable, root / "pipx"])
        run([UV, "pip", "install", "--quiet", "--python", root / "pipx", "pipx"])
        sources = {
            "wheel": next(root.glob("*.whl")),
            "git URL": f"git+{(root / 'source').as_uri()}",
        }
        for version, installer, kind in itertools.product(PYTHONS, ("pip", "pipx", "uv"), sources):
            name = f"Python {version}, {installer}, {kind}: failures"
            try:
                Trial(root, version).play(installer, sources[kind])
                yield Row(name, 0, "", 0)
            except TrialError as error:
                yield Row(name, 1, "", 0, str(error))


class TrialError(Exception):
    pass


class Trial:
    """One installation in an empty home."""

    def __init__(self, root: Path, version: str) -> None:
        self.root, self.home = root, Path(tempfile.mkdtemp(dir=root))
        self.python = shutil.which(f"python{version}")
        if not self.python:
            raise TrialError(f"python{version} is not on PATH")
        foreign = ("CUECARD_", "XDG_", "CLAUDE", "CODEX", "GEMINI", "VIRTUAL_ENV", "PYTHON")
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(foreign)}
        self.env |= {"HOME": str(self.home), "UV_CACHE_DIR": str(root / "uv-cache")}
        self.env |= {"PIP_CACHE_DIR": str(root / "pip-cache")}
        self.env.setdefault("HF_HOME", str(Path.home() / ".cache" / "huggingface"))
        self.project = self.home / "project"
        self.project.mkdir()

    def play(self, installer: str, source: object) -> None:
        program = self.install(installer, source)
        try:
            self.main_job(program)
        finally:
            self.run(program, "manager", "stop")
            shutil.rmtree(self.home)

    def install(self, installer: str, source: object) -> Path:
        if installer == "pip":
            self.run(self.python, "-m", "venv", self.home / ".local")
            self.run(self.home / ".local" / "bin" / "pip", "install", source)
        elif installer == "pipx":
            self.run(
                self.root / "pipx" / "bin" / "pipx", "install", "--python", self.python, source
            )
        else:
            self.run(UV, "tool", "install", "--python", self.python, source)
        return self.home / ".local" / "bin" / "cuecard"

    def main_job(self, program: Path) -> None:
        self.run("git", "init", "-q")
        self.run(program, "init", "--host", "claude", "--yes")
        self.run(program, "learn", FACT)
        self.run(program, "doctor")
        if json.loads(self.run(program, "recall", "deploy", "--json"))["degraded"]:
            raise TrialError("the embedding model did not load")
        settings = json.loads((self.home / ".claude" / "settings.json").read_text())
        hook = settings["hooks"]["SessionStart"][0]["hooks"][0]["command"]
        event = {"hook_event_name": "SessionStart", "session_id": "s", "cwd": str(self.project)}
        if FACT not in self.run("sh", "-c", hook, stdin=json.dumps(event)):
            raise TrialError("the hook did not deliver the card")

    def run(self, *command: object, stdin: str = "") -> str:
        return run(command, input=stdin, cwd=self.project, env=self.env)


def run(command: object, **options: object) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, **options)
    if done.returncode:
        raise TrialError(f"{Path(words[0]).name} {words[1]}: {done.stderr.strip()[-300:]}")
    return done.stdout
