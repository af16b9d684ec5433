"""Carries out one plan. It is a process of its own, because it enters a namespace for good."""

import os
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.hostlab import namespace
from tests.hostlab.hosts import HOSTS
from tests.hostlab.plan import EXIT_UNAVAILABLE, PINNED_CLIS, UnavailableError
from tests.hostlab.processes import process_group
from tests.hostlab.script import Script
from tests.hostlab.server import serve
from tests.hostlab.session import Session
from tests.hostlab.turns import ScriptError


def fresh_environment(plan):
    scratch = plan.home / "tmp"
    scratch.mkdir(parents=True, exist_ok=True)
    env = {
        # Pinned CLIs come first, so that no child finds the developer's own.
        "PATH": f"{PINNED_CLIS}{os.pathsep}{os.environ.get('PATH', os.defpath)}",
        "HOME": plan.home,
        "TMPDIR": scratch,
        "CLAUDE_CODE_TMPDIR": scratch,
        "SHLVL": "1",  # As from a terminal; without it bash may read ~/.bashrc for hooks.
        "SHELL": "/bin/bash",
        "LANG": "C.UTF-8",
        "TERM": "dumb",
        "NO_COLOR": "1",
    }
    return {name: str(value) for name, value in {**env, **plan.env}.items()}


def run(plan):
    host = HOSTS[plan.host]
    script = Script(host, plan)
    exit_code = None
    # Files, not pipes: a manager started by a hook must not keep us waiting.
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        try:
            env = fresh_environment(plan)
            env |= host.prepare(plan, serve(script), env)
            argv = [str(word) for word in plan.command or host.command(plan)]
            streams = {"stdin": subprocess.DEVNULL, "stdout": out, "stderr": err}
            with process_group(argv, cwd=plan.project, env=env, **streams) as process:
                exit_code = process.wait(plan.timeout)
        except subprocess.TimeoutExpired:
            script.errors.append(f"still running after {plan.timeout:g} s")
        except (ScriptError, OSError, ValueError) as error:
            script.errors.append(f"could not start: {error}")
        return Session(exit_code, _text(out), _text(err), script.requests, script.faults())


def _text(stream):
    stream.seek(0)
    return stream.read().decode(errors="replace")


def main():
    """Read a pickled plan from stdin, and write the pickled session to the file named."""
    plan = pickle.load(sys.stdin.buffer)
    try:
        namespace.enter()
    except OSError as error:
        raise UnavailableError(f"Cannot create a network namespace: {error}") from error
    Path(sys.argv[1]).write_bytes(pickle.dumps(run(plan)))


if __name__ == "__main__":
    try:
        main()
    except UnavailableError as error:
        print(error, file=sys.stderr)
        sys.exit(EXIT_UNAVAILABLE)
