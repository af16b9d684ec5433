"""Children that are sure to end, along with their process group."""

import contextlib
import os
import signal
import subprocess


@contextlib.contextmanager
def process_group(argv, **options):
    with subprocess.Popen(argv, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            # Ask first: a host runs commands in groups of their own, which only it can end.
            process.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(3)
            kill_group(process)


def kill_group(process):
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
