"""The side of a run that lives in the test's process: guards, skips and failures."""

import os
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.hostlab.hosts import HOSTS
from tests.hostlab.plan import EXIT_UNAVAILABLE, REPOSITORY, Plan


def run_host(host, *, project, home, prompt, check=True, **options):
    """Run one headless session of `host`. `options` are the fields of `Plan`.

    With `check=False`, a bad exit code or an unfinished script is left to the caller.
    """
    plan = Plan(host, Path(project).resolve(), Path(home).resolve(), prompt, **options)
    session = _launch(plan)
    if check and (session.exit_code != 0 or session.faults):
        raise AssertionError(
            f"{host}: {'; '.join([f'exit code {session.exit_code}', *session.faults])}\n"
            f"--- stderr\n{session.stderr[-4000:]}\n--- stdout\n{session.stdout[-2000:]}"
        )
    return session


def run_command(host, command, *, project, home, **options):
    """Run `command` where the CLI of `host`, found on PATH, talks to the scripted model.

    Pass `endpoint_in_home=True` if the CLI will be launched with only PATH and HOME. Whatever
    launches it has to be started by `command`: a manager that is already running is outside
    the namespace, so stop it first. The home's settings do not reach Codex when it is given
    --ignore-user-config, or Gemini CLI in an untrusted folder without --skip-trust.
    """
    return run_host(host, project=project, home=home, prompt="", command=command, **options)


def _launch(plan):
    if plan.host not in HOSTS:
        raise ValueError(f"Unknown host {plan.host!r}. Choose from {', '.join(HOSTS)}.")
    if not os.access(plan.cli, os.X_OK):
        _unavailable(f"The pinned {plan.host} CLI is not installed. Run `make hosts`.")
    if sys.platform != "linux":
        _unavailable("Hosts run in a network namespace, which needs Linux.")
    if plan.home == _account_home():
        raise ValueError("A host needs a throw-away home, not the account's own.")
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder, "session")
        runner = subprocess.run(
            [sys.executable, "-m", "tests.hostlab.runner", result],
            input=pickle.dumps(plan),
            stderr=subprocess.PIPE,
            cwd=REPOSITORY,
        )
        complaint = runner.stderr.decode(errors="replace")
        if runner.returncode == EXIT_UNAVAILABLE:
            _unavailable(complaint)
        if runner.returncode != 0:
            raise RuntimeError(f"The host runner crashed:\n{complaint}")
        return pickle.loads(result.read_bytes())


def _account_home():
    import pwd  # Missing on Windows.

    # Not Path.home(): tests point HOME at the same throw-away folder that they pass in.
    return Path(pwd.getpwuid(os.getuid()).pw_dir).resolve()


def _unavailable(reason):
    import pytest  # The runner imports this package too, and should start quickly.

    if os.environ.get("REQUIRE_REAL_PARTS") == "1":
        pytest.fail(reason)
    pytest.skip(reason)
