"""Keeps the home bounded and backed up."""

from datetime import timedelta
from pathlib import Path

from cuecard.errors import ConflictError
from cuecard.operations.access import require_user
from cuecard.operations.app import App
from cuecard.operations.review import expire_drafts
from cuecard.operations.visits import Caller
from cuecard.schema.manager import Backup
from cuecard.storage.backups import back_up_daily, copy_database


def tidy(app: App) -> None:
    now = app.clock()
    for project in app.deliveries.projects():
        settings = app.settings.get(project)
        kept = timedelta(days=settings.activity.days)
        app.deliveries.expire(project, now - settings.activity.records_kept)
        trail = timedelta(hours=settings.trail.hours if settings.trail.enabled else 0)
        app.trails.expire(project, now - min(kept, trail))
    app.reactions.expire()
    app.sessions.expire()
    for role in [] if app.settings.get().paused else app.roles.ids():
        app.lifecycle.tidy(role, app.roles.policy(role))
    expire_drafts(app)
    app.activity.scrub()
    if app.cards.shelves():
        back_up_daily(app.store, Path(app.home.backups), now.date())


def backup(app: App, caller: Caller, path: str | None = None) -> Backup:
    """A backup that the user asked for is never rotated away, and a purge does not reach it."""
    require_user(caller, "make a backup")
    name = f"manual-{app.clock():%Y%m%dT%H%M%S%fZ}.db"
    target = Path(caller.cwd or app.home.root, path) if path else Path(app.home.backups)
    if not path or target.is_dir():
        target /= name
    if target.exists():
        raise ConflictError(f"{target} exists already. Choose another name.")
    copy_database(app.store, target)
    return Backup(path=str(target), cards=app.cards.count(app.cards.shelves(), status=None))
