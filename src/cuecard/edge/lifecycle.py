"""Finds a working manager: starts one, or replaces one that is outdated or hung."""

import errno
import os
import sys
import time

from . import wire
from .endpoint import Endpoint, explicit, published
from .files import read_fields, remove, write_fields
from .home import Home
from .installation import COPY, Installation, this_installation
from .lock import is_locked, try_lock
from .processes import is_manager, recorded_pid, signal_manager

HUNG_AFTER_S = 10
STOP_PATH = "/v1/manager/stop"
_START_S = 60
_HOOKS_RETRY_AFTER_S = 2
_REPLACE_AT_MOST_EVERY_S = 60
_POLL_S = 0.01
_DENIED = (
    "This shell may not reach Cuecard's manager, probably because it is sandboxed."
    " Use Cuecard's MCP tools (`recall`, `learn`, `read`, `checkpoint`) instead."
)
_mended: set[str] = set()


class NoManagerError(Exception):
    """No manager can be reached or started. The message gives the cause and the next step."""


def ensure(home: Home, *, for_hook: bool = False) -> Endpoint:
    """Return an endpoint that has just answered, starting or replacing the manager if needed.

    For a hook, it neither replaces a hung manager nor repeats a start that has just failed.
    """
    try:
        return _check_explicit(home) or _ensure(home, for_hook)
    except OSError as error:
        if error.errno == errno.EPERM:
            raise NoManagerError(_DENIED) from None
        raise NoManagerError(
            f"Cannot use {error.filename or home.root}: {error.strerror}. Free some space or fix"
            " its permissions; in a sandbox, use Cuecard's MCP tools (`recall`, `learn`) instead."
        ) from None


def running(home: Home) -> Endpoint | None:
    """Return the manager's endpoint if its process is alive. Starts nothing."""
    endpoint = published(home.root)
    return endpoint if endpoint and is_locked(home.lock) else None


def stop(home: Home, *, grace_s: float = HUNG_AFTER_S) -> bool:
    """End the manager, and return whether there was one. After `grace_s` it is killed."""
    give_up = time.monotonic() + grace_s
    asked = 0
    while is_locked(home.lock):
        pid = recorded_pid(home)
        if asked and pid != asked:
            break
        late = time.monotonic() >= give_up
        if pid and (late or not asked):
            asked = pid
            if late or not _agrees_to_stop(home, grace_s):
                signal_manager(home, pid, kill=late)
        if time.monotonic() > give_up + HUNG_AFTER_S:
            if is_manager(home, pid):
                raise NoManagerError(f"The manager (process {pid}) does not stop. End it by hand.")
            raise NoManagerError(
                "The manager does not answer, and it runs in another container or on another"
                f" machine that shares {home.root}. Stop it there."
            )
        time.sleep(_POLL_S)
    return bool(asked)


def _agrees_to_stop(home: Home, timeout: float) -> bool:
    """Ask the manager to stop. One that is starting, hung or of version 0.1.0 does not agree."""
    endpoint = published(home.root)
    try:
        return bool(
            endpoint and wire.request(endpoint, "POST", STOP_PATH, timeout=timeout)[0] < 300
        )
    except PermissionError:
        raise NoManagerError(_DENIED) from None
    except OSError:
        return False


def revive(home: Home) -> None:
    """Replace the manager if, and only if, it is hung. A hook's missed deadline leads here."""
    endpoint = running(home)
    if not endpoint or try_lock(home.path("revive.lock")) is None:
        return
    if _health(endpoint) == "hung" and _replace(home, endpoint, grace_s=0):
        ensure(home)


def _check_explicit(home: Home) -> Endpoint | None:
    try:
        endpoint = explicit(home)
    except ValueError as error:
        raise NoManagerError(str(error)) from None
    if endpoint and _health(endpoint) != "ok":
        raise NoManagerError("No manager answers at CUECARD_URL. Start it, or unset the variable.")
    return endpoint


def _ensure(home: Home, for_hook: bool) -> Endpoint:
    give_up = time.monotonic() + _START_S
    spawned = False
    while time.monotonic() < give_up:
        endpoint = published(home.root)
        health = _health(endpoint) if endpoint else "gone"
        if endpoint and health == "ok":
            managers = Installation(endpoint.fields)
            outdated = not spawned and this_installation().is_newer_than(managers)
            # From a container that shares the home, our paths would be wrong for its hooks.
            if managers.exists():
                _mend_hooks(home)
            if not outdated or not _replace(home, endpoint, grace_s=HUNG_AFTER_S):
                return endpoint
        elif endpoint and health == "hung":
            if for_hook or not _replace(home, endpoint, grace_s=0):
                raise NoManagerError("The manager does not answer. Run `cuecard manager stop`.")
        elif _start_if_none(home, for_hook, already_tried=spawned):
            spawned = True
        else:
            time.sleep(_POLL_S)
    raise NoManagerError(f"The manager is not ready. See {home.log}; run `cuecard manager stop`.")


def _mend_hooks(home: Home) -> None:
    """Put back, once in a process, whatever hooks and the relay need in the home."""
    if __package__ != COPY and home.root not in _mended:
        from .deploy import deploy

        _mended.add(home.root)
        try:  # noqa: SIM105 (contextlib is slow to import)
            deploy(home)
        except OSError:  # A sandbox may allow the connection, but no writing.
            pass


def _health(endpoint: Endpoint) -> str:
    give_up = time.monotonic() + HUNG_AFTER_S
    while (left := give_up - time.monotonic()) > 0:
        try:
            status, _ = wire.request(endpoint, "GET", "/v1/health", timeout=left)
        except (TimeoutError, BlockingIOError):  # The second is a full queue of connections.
            time.sleep(_POLL_S)
        except PermissionError:
            raise NoManagerError(_DENIED) from None
        except OSError:
            return "gone"
        else:
            return "gone" if status == 503 else "ok"  # It is making way for its replacement.
    return "hung"


def _replace(home: Home, endpoint: Endpoint, grace_s: float) -> bool:
    """Stop this manager, unless one was replaced in the last minute. True if it is gone."""
    current = published(home.root)
    stamp = home.path("replaced")
    if not current or current.pid != endpoint.pid:
        return True
    if _age(stamp) < _REPLACE_AT_MOST_EVERY_S:
        return read_fields(stamp).get("pid") == str(endpoint.pid) and _has_ended(home, endpoint)
    write_fields(stamp, pid=endpoint.pid)
    stop(home, grace_s=grace_s)
    return True


def _has_ended(home: Home, endpoint: Endpoint) -> bool:
    """Wait for a manager that another client is replacing, and return whether it ended."""
    give_up = time.monotonic() + HUNG_AFTER_S
    while (current := running(home)) and current.pid == endpoint.pid:
        if time.monotonic() > give_up:
            return False
        time.sleep(_POLL_S)
    return True


def _start_if_none(home: Home, for_hook: bool, *, already_tried: bool) -> bool:
    from .deploy import manager_python
    from .spawn import spawn_manager

    home.create()
    lock = try_lock(home.lock)
    if lock is None:
        return False
    try:
        if sys.platform == "win32" and is_manager(home, recorded_pid(home)):
            return False  # There a manager cannot inherit the lock, and is about to take it.
        # A manager removes this file once it is ready, so a fresh one means a start that failed.
        failed = _age(home.start_failure)
        if failed < (_START_S if already_tried else _HOOKS_RETRY_AFTER_S if for_hook else 0):
            cause = _start_failure(home) or _guess_failure(home)
            raise NoManagerError(f"The manager could not start: {cause}")
        python = manager_python(home)
        if python is None:
            raise NoManagerError("Cuecard is not installed any more. Install it again.")
        remove(home.endpoint)
        os.ftruncate(lock, 0)
        spawn_manager(home, python, lock)
    finally:
        os.close(lock)
    return True


def _start_failure(home: Home) -> str:
    try:
        with open(home.start_failure, errors="replace") as file:
            return file.read().strip().rpartition("\n")[2]
    except FileNotFoundError:
        return ""


def _guess_failure(home: Home) -> str:
    """Return the likely cause of a failed start that left no message, as on a full disk."""
    import shutil

    if shutil.disk_usage(home.root).free < 1 << 20:
        return "the disk is full. Free some space and try again."
    return f"it ended early. See {home.log}."


def _age(path: str) -> float:
    try:
        return abs(time.time() - os.stat(path).st_mtime)
    except FileNotFoundError:
        return float("inf")
