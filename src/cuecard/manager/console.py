"""The console's door, with what the console cannot reach by itself."""

import os
from functools import partial
from pathlib import Path

from cuecard.console.backing import Backing
from cuecard.console.site import build_console
from cuecard.install.doctor import examine
from cuecard.install.uninstall import installed_places
from cuecard.manager.asgi import Asgi
from cuecard.manager.state import Manager
from cuecard.operations.access import workspace_of
from cuecard.operations.app import App
from cuecard.operations.health import diagnose
from cuecard.operations.visits import Caller
from cuecard.schema.install import DoctorFinding, DoctorReport


def console_door(manager: Manager) -> Asgi:
    app = manager.app
    return build_console(Backing(app, manager.sign_ins, partial(doctor, app), manager.refusal))


def doctor(app: App, caller: Caller) -> DoctorReport:
    project = Path(workspace_of(app, caller).root)
    diagnosis = diagnose(app, caller)
    places = installed_places(app.home, project, os.environ)
    checks = [
        *examine(app.home, places, project, diagnosis.hosts_fired),
        *(DoctorFinding(**finding.model_dump()) for finding in diagnosis.checks),
    ]
    return DoctorReport(ok=all(check.ok or check.advisory for check in checks), checks=checks)
