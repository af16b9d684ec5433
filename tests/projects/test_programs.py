"""Other programs are run with a deadline, and nothing that they start is left behind."""

import subprocess
import threading

import psutil
import pytest

from cuecard.projects.programs import output_of, run_supervised
from tests.support.waiting import eventually


def supervised(script, folder, timeout=30, stop=None):
    command, stop = ["sh", "-c", script], stop or threading.Event()
    return run_supervised(command, str(folder), timeout, stdin="né", env={"WORD": "x"}, stop=stop)


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_supervised_program_gets_its_input_and_leaves_no_child(tmp_path):
    done = supervised("cat; echo $WORD; sleep 600 >/dev/null 2>&1 & echo $! >&2; exit 3", tmp_path)
    assert (done.returncode, done.stdout) == (3, "néx\n")
    eventually(lambda: has_ended(int(done.stderr)))


def test_a_slow_program_is_given_up(tmp_path):
    assert output_of(["sleep", "600"], str(tmp_path), 0.05) is None
    with pytest.raises(subprocess.TimeoutExpired):
        supervised("sleep 600", tmp_path, timeout=0.05)


def test_a_program_that_starts_after_the_stop_is_ended_at_once(tmp_path):
    stop = threading.Event()
    stop.set()
    with pytest.raises(InterruptedError):
        supervised("sleep 600", tmp_path, stop=stop)
