"""`python -m cuecard.manager HOME [LOCK]`, where LOCK is the starter's descriptor of the lock."""

import gc
import os
import sys
import time

from cuecard.edge.home import Home
from cuecard.edge.lock import is_locked, try_lock
from cuecard.edge.processes import record_own_pid, recorded_pid

_LOCK_WAIT_S = 5


def main() -> None:
    home = Home(sys.argv[1])
    os.umask(0o077)
    os.chdir(home.root)
    lock = int(sys.argv[2]) if sys.argv[2:] else _take_lock(home)
    if sys.argv[2:] and os.fork():
        os._exit(0)
    os.set_inheritable(lock, False)
    record_own_pid(lock)
    # A thread that imports a large library would otherwise hold up a hook for 5 ms at each turn.
    sys.setswitchinterval(0.0005)
    # Long output makes thousands of short-lived sets, and each collection would scan them again.
    gc.set_threshold(20_000)

    from cuecard.manager.process import serve

    # Not `sys.exit`, which would wait for background threads.
    os._exit(serve(home, lock))


def _take_lock(home: Home) -> int:
    """Take the lock from a starter that cannot pass it on, which lets go once it sees our id."""
    if is_locked(home.lock) and not recorded_pid(home):
        with open(home.lock, "r+b") as file:
            record_own_pid(file.fileno())
    give_up = time.monotonic() + _LOCK_WAIT_S
    while (lock := try_lock(home.lock)) is None:
        if time.monotonic() > give_up:
            sys.exit("Another manager is running in this home.")
        time.sleep(0.005)
    return lock


if __name__ == "__main__":
    main()
