"""Children that are sure to end, along with whatever they started."""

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
            kill_group(process)


def kill_group(process):
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
