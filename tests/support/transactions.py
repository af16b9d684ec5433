"""A transaction that stays open for as long as a test wants, as an import's batch might."""

import threading
from contextlib import contextmanager

_GIVE_UP_S = 30


@contextmanager
def open_transaction(database):
    """Hold the writer's turn in another thread. Fail if the block could not end without it."""
    began, ended, gave_up = threading.Event(), threading.Event(), threading.Event()

    def hold():
        with database.write():
            began.set()
            if not ended.wait(_GIVE_UP_S):
                gave_up.set()

    holder = threading.Thread(target=hold)
    holder.start()
    began.wait()
    try:
        yield
    finally:
        ended.set()
        holder.join()
    assert not gave_up.is_set(), "Something waited for the open transaction."
