"""`doctor`: tells for each host whether our hooks are installed, run, are trusted and fire."""

import json
import os
import shutil
import subprocess
import threading
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path

import psutil

from cuecard.edge import __version__
from cuecard.edge.home import Home
from cuecard.errors import CuecardError
from cuecard.hosts import HOSTS
from cuecard.hosts.commands import ON_WINDOWS, git_bash, hook_words, server_words
from cuecard.hosts.host import Place
from cuecard.hosts.settings.jsontext import Footprint
from cuecard.hosts.settings.userfile import UserFile
from cuecard.install.places import installed_places
from cuecard.schema.install import DoctorFinding, DoctorReport
from cuecard.schema.manager import Diagnosis
from cuecard.wordlists import word_set

_PROBE_TIMEOUT_S = 20
_OVER_A_NETWORK = word_set(
    "nfs nfs4 cifs smb3 smbfs afpfs webdav davfs afs 9p ceph glusterfs lustre gpfs beegfs sshfs"
    " rclone s3fs gcsfuse vboxsf virtiofs remote"
)


def examine(home: Home, project: Path, diagnosis: Diagnosis) -> DoctorReport:
    """Check the hosts, and return those findings followed by the manager's own."""
    places = installed_places(home, project, os.environ)
    checks = [
        *_check_hosts(home, places, project, diagnosis.hosts_fired),
        *(DoctorFinding(**finding.model_dump()) for finding in diagnosis.checks),
        *_check_file_system(home),
    ]
    return DoctorReport(ok=all(check.ok or check.advisory for check in checks), checks=checks)


def _check_file_system(home: Home) -> Iterator[DoctorFinding]:
    """Yield a warning if the home is on a network, where SQLite's locks cannot be relied on."""
    root = Path(home.root).resolve()
    mounts = [m for m in psutil.disk_partitions(all=True) if root.is_relative_to(m.mountpoint)]
    mount = max(reversed(mounts), key=lambda mount: len(mount.mountpoint), default=None)
    kinds = [mount.fstype.removeprefix("fuse."), *mount.opts.split(",")] if mount else []
    if _OVER_A_NETWORK.intersection(kinds) or root.drive.startswith("\\\\"):
        detail = (
            f"{home.root} is on a network file system, which can damage the store. Stop the"
            " manager, move it to a local disk, name it in CUECARD_HOME and run `cuecard init`."
        )
        yield DoctorFinding(name="home", ok=False, detail=detail, advisory=True)


def _check_hosts(
    home: Home, places: Sequence[Place], project: Path, last_fired: Mapping[str, datetime] | None
) -> list[DoctorFinding]:
    relevant = [place for place in places if place.project in (None, project)]
    if not relevant:
        detail = "No host is set up here. Run `cuecard init`."
        return [DoctorFinding(name="hosts", ok=False, detail=detail, advisory=True)]
    findings = [
        finding for place in relevant for finding in _check_place(home, place, project, last_fired)
    ]
    answers = _server_answers(home)
    detail = "It answers." if answers else f"It does not answer. {_why_silent(home)}"
    return [*findings, DoctorFinding(name="MCP server", ok=answers, detail=detail)]


def _check_place(
    home: Home, place: Place, project: Path, last_fired: Mapping[str, datetime] | None
) -> Iterator[DoctorFinding]:
    label = f"{place.host} (project)" if place.project else place.host
    installed = check_installed(home, place, f"{label}: installed")
    yield installed
    if not installed.ok or not HOSTS[place.host].hooks:
        return
    yield from _check_commands(place, f"{label}: commands")
    fired = _check_fired(home, place, f"{label}: has fired", last_fired)
    yield _check_hook_runs(home, place, f"{label}: hook runs", fired.ok)
    if trusted := _check_trust(place, f"{label}: trusted", place.project or project, fired.ok):
        yield trusted
    yield fired


def _check_fired(
    home: Home, place: Place, name: str, last_fired: Mapping[str, datetime] | None
) -> DoctorFinding:
    """Check that the host has sent an event since its hooks were last written."""
    host = HOSTS[place.host]
    hooks_file = host.targets(place, home)[0].path
    last = (last_fired or {}).get(place.host)
    ok = last is not None and last.timestamp() >= int(hooks_file.stat().st_mtime)
    if last_fired is None:
        detail = "Unknown, because the manager is not available."
    elif last is None:
        detail = f"No event seen yet. Send a prompt in {host.title}."
    elif ok:
        detail = f"Last at {last:%Y-%m-%dT%H:%M:%SZ}."
    else:
        detail = f"No event since {hooks_file} changed. Send a prompt in {host.title}."
    return DoctorFinding(name=name, ok=ok, detail=detail, advisory=True)


def check_installed(home: Home, place: Place, name: str) -> DoctorFinding:
    wanted = HOSTS[place.host].targets(place, home)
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


def _check_commands(place: Place, name: str) -> Iterator[DoctorFinding]:
    """Yield a note if the files of the commands are missing, as after an upgrade."""
    if not all(target.path.is_file() for target in HOSTS[place.host].command_files(place)):
        scope = " --scope project" if place.project else ""
        detail = f"Some are missing. `cuecard init --host {place.host}{scope}` adds them."
        yield DoctorFinding(name=name, ok=False, detail=detail, advisory=True)


def _check_hook_runs(home: Home, place: Place, name: str, has_fired: bool) -> DoctorFinding:
    # These equal the installed commands, as was just checked. Any other command stays unrun,
    # because a cloned repository may have supplied it.
    hooks = HOSTS[place.host].hooks
    events = list(hooks.events) if hooks and hooks.event_in_command else [""]
    if not all(_hook_answers(_as_the_host_runs_it(home, place, event)) for event in events):
        return DoctorFinding(name=name, ok=False, detail=f"It got no answer. {_why_silent(home)}")
    if hooks and hooks.through_plugin and not has_fired:
        detail = (
            f"Unknown until {HOSTS[place.host].title} runs our plugin. If a prompt there does not"
            f" change that, run `cuecard init --host {place.host}`."
        )
        return DoctorFinding(name=name, ok=False, detail=detail, advisory=True)
    return DoctorFinding(name=name, ok=True, detail="The installed command reached the manager.")


def _check_trust(place: Place, name: str, project: Path, has_fired: bool) -> DoctorFinding | None:
    """Check the host's own records. Return None if it keeps none that we can read."""
    read_trust = HOSTS[place.host].trust
    if read_trust is None:
        return None
    try:
        trust = read_trust(place, project)
    except CuecardError as error:
        return DoctorFinding(name=name, ok=False, detail=str(error))
    if blocked := trust.blocked or ("" if has_fired else trust.stale):
        return DoctorFinding(name=name, ok=False, detail=blocked)
    if not trust.folder_trusted:
        detail = f"{project} is not trusted yet. The host asks when it starts."
        return DoctorFinding(name=name, ok=False, detail=detail, advisory=True)
    return DoctorFinding(name=name, ok=True, detail="The host's records allow the hooks to run.")


def _why_silent(home: Home) -> str:
    for path in (home.python, home.hook_script, home.relay_script):
        if not os.path.exists(path):
            return f"{path} is missing. Run `cuecard init`."
    if os.environ.get("CUECARD_DISABLE"):
        return "CUECARD_DISABLE is set, which mutes hooks. Unset it."
    return f"`cuecard init` writes its files again. If that does not help, see {home.log}."


def _as_the_host_runs_it(home: Home, place: Place, event: str) -> list[str] | str:
    """Return the hook's command inside the host's shell."""
    host = HOSTS[place.host]
    if host.hooks and host.hooks.through_plugin:
        return hook_words(home, host.name)
    command, shell = host.hook_command(place, home, event), host.hook_shell(place)
    if shell == "powershell":
        return [shutil.which("pwsh") or "powershell", "-NoProfile", "-Command", command]
    if shell == "cmd":
        return command
    return [(ON_WINDOWS and git_bash()) or "sh", "-c", command]


def _hook_answers(command: list[str] | str) -> bool:
    """Return True if a test event gets through the shell and the stub to the manager, and back."""
    try:
        result = subprocess.run(
            command,
            input=json.dumps({"hook_event_name": "CuecardProbe"}).encode(),
            capture_output=True,
            timeout=_PROBE_TIMEOUT_S,
            env=_host_environment(),
        )
    except (OSError, subprocess.TimeoutExpired):
        return False
    return result.stdout.strip() == b"ok"


def _server_answers(home: Home) -> bool:
    """Return True if the relay, started as a host would start it, answers `initialize`."""
    client = {"name": "cuecard-doctor", "version": __version__}
    params = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params}
    try:
        with subprocess.Popen(
            server_words(home),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=_host_environment(),
        ) as relay:
            assert relay.stdin
            assert relay.stdout
            watchdog = threading.Timer(_PROBE_TIMEOUT_S, relay.kill)
            watchdog.start()
            try:
                relay.stdin.write(json.dumps(request).encode() + b"\n")
                relay.stdin.flush()
                return "result" in json.loads(relay.stdout.readline())
            finally:
                watchdog.cancel()
                relay.kill()
    except (OSError, ValueError):
        return False


def _host_environment() -> dict[str, str]:
    """Return our environment without CUECARD_HOME, since the commands must not need it."""
    return {name: value for name, value in os.environ.items() if name != "CUECARD_HOME"}
