"""The console's door, with what the console cannot reach by itself."""

from functools import partial
from pathlib import Path

from cuecard.console.backing import Backing
from cuecard.console.site import build_console
from cuecard.install.doctor import examine
from cuecard.manager.asgi import Asgi
from cuecard.manager.state import Manager
from cuecard.operations.access import workspace_of
from cuecard.operations.app import App
from cuecard.operations.health import diagnose
from cuecard.operations.visits import Caller
from cuecard.schema.install import DoctorReport


def console_door(manager: Manager) -> Asgi:
    app = manager.app
    return build_console(Backing(app, manager.sign_ins, partial(doctor, app), manager.refusal))


def doctor(app: App, caller: Caller) -> DoctorReport:
    project = Path(workspace_of(app, caller).root)
    return examine(app.home, project, diagnose(app, caller))
