"""`python -m cuecard.manager HOME [LOCK]`, where LOCK is the starter's descriptor of the lock."""

import gc
import os
import sys

from cuecard.edge.home import Home
from cuecard.edge.lock import try_lock


def main() -> None:
    home = Home(sys.argv[1])
    os.umask(0o077)
    lock = int(sys.argv[2]) if sys.argv[2:] else try_lock(home.lock)
    if lock is None:
        sys.exit("Another manager is running in this home.")
    if sys.argv[2:] and os.fork():
        os._exit(0)
    os.set_inheritable(lock, False)
    os.ftruncate(lock, 0)
    os.write(lock, f"pid={os.getpid()}\n".encode())
    # A thread that imports a large library would otherwise hold up a hook for 5 ms at each turn.
    sys.setswitchinterval(0.0005)
    # Long output makes thousands of short-lived sets, and each collection would scan them again.
    gc.set_threshold(20_000)

    from cuecard.manager.process import serve

    # Not `sys.exit`, which would wait for background threads.
    os._exit(serve(home, lock))


if __name__ == "__main__":
    main()
