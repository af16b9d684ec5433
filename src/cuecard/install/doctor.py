"""Tells, for each host, whether our hooks are installed, run, are trusted and have fired."""

import os
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path

from cuecard.edge.home import Home
from cuecard.errors import CuecardError
from cuecard.hosts import HOSTS
from cuecard.install import probes
from cuecard.install.commands import hook_command
from cuecard.install.layouts import targets
from cuecard.install.receipt import Footprint, Place
from cuecard.install.trust import check_trust
from cuecard.install.uninstall import installed_places
from cuecard.install.userfile import UserFile
from cuecard.schema.install import DoctorFinding, DoctorReport
from cuecard.schema.manager import Diagnosis


def examine(home: Home, project: Path, diagnosis: Diagnosis) -> DoctorReport:
    """The hosts' checks, and then the manager's own."""
    places = installed_places(home, project, os.environ)
    checks = [
        *_hosts(home, places, project, diagnosis.hosts_fired),
        *(DoctorFinding(**finding.model_dump()) for finding in diagnosis.checks),
    ]
    return DoctorReport(ok=all(check.ok or check.advisory for check in checks), checks=checks)


def _hosts(
    home: Home, places: Sequence[Place], project: Path, last_fired: Mapping[str, datetime] | None
) -> list[DoctorFinding]:
    relevant = [place for place in places if place.project in (None, project)]
    if not relevant:
        detail = "No host is set up here. Run `cuecard init`."
        return [DoctorFinding(name="hosts", ok=False, detail=detail, advisory=True)]
    findings = [
        finding for place in relevant for finding in _examine(home, place, project, last_fired)
    ]
    answers = probes.server_answers(home)
    detail = "It answers." if answers else f"It does not answer. {_why_silent(home)}"
    return [*findings, DoctorFinding(name="MCP server", ok=answers, detail=detail)]


def _examine(
    home: Home, place: Place, project: Path, last_fired: Mapping[str, datetime] | None
) -> Iterator[DoctorFinding]:
    label = f"{place.host} (project)" if place.project else place.host
    installed = _installed(home, place, f"{label}: installed")
    yield installed
    if not installed.ok or not HOSTS[place.host].hooks:
        return
    yield _runs(home, place, f"{label}: hook runs")
    try:
        if trusted := check_trust(place, f"{label}: trusted", project):
            yield trusted
    except CuecardError as error:
        yield DoctorFinding(name=f"{label}: trusted", ok=False, detail=str(error))
    if last_fired is None:
        detail = "Unknown, because the manager is not available."
    elif place.host in last_fired:
        detail = f"Last at {last_fired[place.host]:%Y-%m-%dT%H:%M:%SZ}."
    else:
        detail = f"No event seen yet. Send a prompt in {HOSTS[place.host].title}."
    fired = place.host in (last_fired or {})
    yield DoctorFinding(name=f"{label}: has fired", ok=fired, detail=detail, advisory=True)


def _installed(home: Home, place: Place, name: str) -> DoctorFinding:
    wanted = targets(place, home)
    for target in wanted:
        try:
            text = UserFile(target.path).text
            complete = target.add(text, Footprint()) == text
        except CuecardError as error:
            return DoctorFinding(name=name, ok=False, detail=str(error))
        if not complete:
            scope = " --scope project" if place.project else ""
            detail = (
                f"Our entries in {target.path} are missing or out of date. "
                f"Run `cuecard init --host {place.host}{scope}`."
            )
            return DoctorFinding(name=name, ok=False, detail=detail)
    return DoctorFinding(
        name=name, ok=True, detail=", ".join(str(target.path) for target in wanted)
    )


def _runs(home: Home, place: Place, name: str) -> DoctorFinding:
    # These equal the installed commands, as was just checked. Any other command stays unrun,
    # because a cloned repository may have supplied it.
    hooks = HOSTS[place.host].hooks
    events = list(hooks.EVENTS) if hooks and place.host == "copilot" else [""]
    if all(probes.hook_answers(hook_command(home, place.host, event)) for event in events):
        return DoctorFinding(
            name=name, ok=True, detail="The installed command reached the manager."
        )
    return DoctorFinding(name=name, ok=False, detail=f"It got no answer. {_why_silent(home)}")


def _why_silent(home: Home) -> str:
    for path in (home.python, home.hook_script, home.relay_script):
        if not os.path.exists(path):
            return f"{path} is missing. Run `cuecard init`."
    if os.environ.get("CUECARD_DISABLE"):
        return "CUECARD_DISABLE is set, which mutes hooks. Unset it."
    return f"See the manager's check, and {home.log}."
