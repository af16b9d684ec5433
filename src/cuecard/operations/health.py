"""What the manager can say about its own health."""

from pathlib import Path

from cuecard.operations.access import PAUSED
from cuecard.operations.app import App
from cuecard.operations.team_health import team_findings
from cuecard.operations.visits import Caller
from cuecard.schema.manager import Diagnosis, Finding
from cuecard.storage.backups import automatic_backups
from cuecard.storage.opening import damaged_stores, mark_suspect


def diagnose(app: App, caller: Caller) -> Diagnosis:
    app.recall.wake()
    problem = app.settings.problem
    checks = [
        _store(app),
        Finding(name="settings", ok=not problem, detail=problem or app.home.settings),
        _embeddings(app),
    ]
    if problems := app.roles.problems() + [p for r in app.roles.list() for p in r.problems]:
        checks.append(Finding(name="roles", ok=False, detail=" ".join(problems[:3])))
    wanted = app.settings.get().manager.port
    if wanted and not app.url.endswith(f":{wanted}"):
        detail = f"The manager is not on port {wanted}. Free it, then run `cuecard manager stop`."
        checks.append(Finding(name="port", ok=False, detail=detail))
    if caller.cwd:
        workspace = app.projects.locate(caller.cwd)
        detail = PAUSED if app.settings.is_paused(workspace.project) else workspace.root
        checks.append(Finding(name="project", ok=True, detail=detail))
        checks += team_findings(app, workspace)
    return Diagnosis(checks=checks, hosts_fired=app.sessions.hosts_fired())


def _store(app: App) -> Finding:
    backups = automatic_backups(Path(app.home.backups))
    restore = (
        f"Run `cuecard restore {backups[-1]}` to go back to the newest backup."
        if backups
        else "There is no automatic backup; `cuecard restore FILE` takes one of your own."
    )
    if damaged := damaged_stores(app.home):
        detail = (
            f"A damaged store was set aside as {damaged[-1]}, and an empty one was started."
            f" {restore} Move the damaged file out of that folder to end this warning."
        )
        return Finding(name="store", ok=False, detail=detail)
    if app.store.value("PRAGMA quick_check(1)") != "ok":
        mark_suspect(app.home.store)
        return Finding(name="store", ok=False, detail=f"{app.home.store} is damaged. {restore}")
    total = app.cards.count(app.cards.shelves(), status=None)
    return Finding(name="store", ok=True, detail=f"{total} cards in {app.home.store}")


def _embeddings(app: App) -> Finding:
    """Recall on keywords alone still works, so this never fails the doctor."""
    state = app.recall.embeddings()
    detail = state.problem or f"{state.model}, {state.pending} cards to index"
    return Finding(name="embeddings", ok=True, detail=detail)
