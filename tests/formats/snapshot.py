"""Records what a release promises: `python -m tests.formats.snapshot` writes `formats/VERSION/`.

Run it once for each release that adds a migration or a public name. Never change an earlier folder.
"""

import gzip
import hashlib
import inspect
import json
import os
import tempfile
from contextlib import closing
from pathlib import Path

import typer

from cuecard import Client, __version__
from cuecard.app import App
from cuecard.cli.main import app as cli
from cuecard.core import Caller
from cuecard.edge.home import Home
from cuecard.editing import api as editing
from cuecard.exchange import api as exchange
from cuecard.history import api as history
from cuecard.learnings import api as learnings
from cuecard.manager.api import build_api
from cuecard.manager.mcp.server import COMPAT_TOOLS, DEFAULT_TOOLS
from cuecard.roles import api as roles
from cuecard.runs import api as runs
from cuecard.schema.cards import CardEdit, Learn
from cuecard.schema.exchange import Export
from cuecard.schema.history import ScanHistory, SearchHistory
from cuecard.schema.knowledge import NewKnowledge
from cuecard.schema.roles import Bind
from cuecard.schema.runs import SaveCheckpoint, StartRun
from cuecard.storage.opening import MIGRATIONS
from tests.support.sessions import FakeSession, in_process
from tests.support.transcripts import PastSession

PROJECT = "/home/dev/shop"
USER = Caller("user", PROJECT)
DATABASES = ("store.db", "activity.db", "history.db")


def fill(app):
    """One of everything that a user can store."""
    check = {"type": "grep_absent", "target": "cart/*.py", "pattern": "float"}
    matches = {"on_command": ["git push"], "on_file": ["gen/**"], "on_error": ["port is in use"]}
    old = learnings.learn(app.call(USER), Learn(summary="Totals are floats"))
    new = learnings.learn(
        app.call(USER), Learn(summary="Totals use Decimal", supersedes=old.id, checks=[check])
    )
    editing.edit(
        app.call(USER), new.id, CardEdit(detail="金额用 Decimal", tags=["cart"], impact=0.9)
    )
    learnings.learn(app.call(USER), Learn(summary="Open a pull request", guard=True, **matches))
    learnings.learn(app.call(USER), Learn(summary="Answer briefly", scope="user"))
    session = FakeSession(in_process(app), PROJECT, id="first-session")
    session.start()
    session.prompt("Make the checkout accept vouchers. Never log a voucher's code.")
    edits = [{"files": ["cart/*.py"], "adds": "log.*code"}]
    said = {"said": "Never log a voucher's code.", "on_edit": edits, "guard": True}
    learnings.learn(app.call(session.caller), Learn(summary="Keep codes out of logs", **said))
    learnings.learn(app.call(USER), Learn(summary="Write plainly", on_file=["*.md"], always=True))
    past = PastSession(Path.home(), PROJECT).prompt("How are releases signed?")
    past.say("They are signed with cosign.")
    history.scan_history(app.call(USER), ScanHistory(folders={"claude": f"{Path.home()}/.claude"}))
    session.shell("pytest", "ModuleNotFoundError: No module named 'yaml'", 1)
    session.shell("pip install pyyaml")
    session.shell("pytest", "3 passed")
    editing.edit(app.call(session.caller), new.id, CardEdit(summary="Totals use integer cents"))
    runs.start(app.call(session.caller), StartRun(task="Accept vouchers"))
    runs.checkpoint(
        app.call(session.caller), SaveCheckpoint(message="Model done", phase="IMPLEMENT")
    )
    app.roles.registry.put("Reviewer", "You review for correctness.")
    for kind in ("memory", "plan", "skill"):
        fields = {
            "title": f"A {kind}",
            "focus": "refunds",
            "keywords": ["refund"],
            "content": "Text",
        }
        roles.add_knowledge(app.call(USER), "Reviewer", NewKnowledge(kind=kind, **fields))
    roles.bind(app.call(USER), Bind(session=session.id, role="Reviewer"))
    app.core.settings.set("recall.sensitivity", "quiet", app.core.projects.locate(PROJECT).project)


def contents(app):
    every = sorted(
        (c for shelf in app.core.cards.shelves() for c in app.core.cards.each(shelf)),
        key=lambda c: c.id,
    )
    project = app.core.projects.locate(PROJECT).project
    records = {
        "cards": every,
        "revisions": [old for card in every for old in app.core.cards.history(card.id)],
        "runs": app.runs.runs.store.newest(project),
        "checkpoints": [
            c
            for run in app.runs.runs.store.newest(project)
            for c in app.runs.runs.store.checkpoints(run.id)
        ],
        "roles": app.roles.registry.list(),
        "bindings": app.roles.bindings.all(),
        "history": history.search_history(app.call(USER), SearchHistory(query="cosign")).results,
        "settings": [app.core.settings.get(project).recall],
    }
    return {
        name: [record.model_dump(mode="json", exclude={"resume"}) for record in found]
        for name, found in records.items()
    }


def public_names():
    """Every command, flag, route, tool, method and argument, one a line."""
    names = set(_commands("cuecard", typer.main.get_command(cli)))
    for path, methods in build_api(None).openapi()["paths"].items():
        names |= {f"{method.upper()} {path}" for method in methods}
    for tool in (*DEFAULT_TOOLS, *(tool for tools in COMPAT_TOOLS.values() for tool in tools)):
        names |= {
            f"tool {tool.name}({argument})" for argument in ("", *tool.arguments.model_fields)
        }
    for name, method in inspect.getmembers(Client, inspect.isfunction):
        if name == "__init__" or not name.startswith("_"):
            names |= {
                f"Client.{name}({argument})" for argument in inspect.signature(method).parameters
            }
    return names


def migration_digests():
    return {
        file.relative_to(MIGRATIONS).as_posix(): hashlib.sha256(
            file.read_text().encode()
        ).hexdigest()
        for file in sorted(MIGRATIONS.glob("*/*.sql"))
    }


def _commands(path, command):
    yield path
    for parameter in command.params:
        if parameter.param_type_name == "option":
            yield from (f"{path} {flag}" for flag in (*parameter.opts, *parameter.secondary_opts))
    for name, inner in getattr(command, "commands", {}).items():
        yield from _commands(f"{path} {name}", inner)


def main():
    folder = Path(__file__).parent / __version__
    folder.mkdir()
    with tempfile.TemporaryDirectory() as root:
        os.environ["HOME"] = root
        home = Home(f"{root}/state")
        with closing(App(home)) as app:
            fill(app)
            expected = {"contents": contents(app), "migrations": migration_digests()}
            exchange.export_to(
                app.call(USER), Export(path=str(folder.resolve() / "export.jsonl"), all=True)
            )
        for name in DATABASES:
            (folder / f"{name}.gz").write_bytes(
                gzip.compress(Path(home.path(name)).read_bytes(), mtime=0)
            )
        (folder / "settings.toml").write_text(Path(home.settings).read_text())
    (folder / "expected.json").write_text(json.dumps(expected, indent=1, ensure_ascii=False) + "\n")
    (folder / "names.txt").write_text("".join(f"{name}\n" for name in sorted(public_names())))


if __name__ == "__main__":
    main()
