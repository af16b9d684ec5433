"""Many writers at once, while the manager is killed again and again."""

import contextlib
import os
import random
import signal
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor, wait

from cuecard import Client, CuecardError
from cuecard.edge import lifecycle

_GIVE_UP_AFTER_S = 600


def write_under_kills(home, project, *, writers, cards_each, kill_every, seed=0):
    """Returns the acknowledged cards as `{id: summary}`, and the number of kills."""
    acknowledged, dice, kills = {}, random.Random(seed), 0
    give_up = time.monotonic() + _GIVE_UP_AFTER_S

    def write(writer):
        client = Client(project, home=home.root)
        for number in range(cards_each):
            summary = f"Writer {writer} saved w{writer}n{number}"
            while True:
                assert time.monotonic() < give_up
                with contextlib.suppress(CuecardError):
                    acknowledged[client.learn(summary).id] = summary
                    break
                time.sleep(0.05)

    with ThreadPoolExecutor(writers) as pool:
        jobs = [pool.submit(write, writer) for writer in range(writers)]
        next_kill = dice.randint(1, 2 * kill_every)
        while wait(jobs, timeout=dice.uniform(0.001, 0.02)).not_done:
            if len(acknowledged) >= next_kill and (endpoint := lifecycle.running(home)):
                os.kill(endpoint.pid, signal.SIGKILL)
                kills += 1
                next_kill = len(acknowledged) + dice.randint(writers + 1, 2 * kill_every)
        for job in jobs:
            job.result()
    return acknowledged, kills


def integrity(path):
    with contextlib.closing(sqlite3.connect(path)) as connection:
        return connection.execute("PRAGMA integrity_check").fetchone()[0]
