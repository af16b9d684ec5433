"""200 clients at once. Each is a manager's team sync, with a store and a connection of its own."""

import resource
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path

import psutil

from benchmarks.support import Prose, Row
from cuecard.cards.identity import new_id
from cuecard.clock import system_clock
from cuecard.core import Core
from cuecard.edge.home import Home
from cuecard.schema.cards import Card, project_shelf
from cuecard.team.address import (
    Address,
    SharedShelf,
    parse_url,
    shelf_named,
)
from cuecard.team.connection import Connection, migrate
from cuecard.team.server import Server
from cuecard.team.service import Team
from cuecard.team.sync_thread import HEARTBEAT_S
from tests.team.postgres import Postgres

_CLIENTS = 200
_TEAM_SIZE = 10
_WAVES = 5
_GIVE_UP_S = 600


class Simulated:
    def __init__(self, folder: Path, address: Address, shelf: SharedShelf) -> None:
        self.core = Core(Home(folder), system_clock)
        self.cards = self.core.cards
        self.project = self.core.projects.locate(str(folder)).project
        self.team = Team(self.core)
        self.team.add(address, project_shelf(self.project), self.project, shelf.name, folder.name)
        self.team.start()
        self.team.exchange(address.shown, self.project)

    def learn(self, summary: str) -> None:
        times = dict.fromkeys(("created_at", "updated_at"), system_clock())
        self.cards.put(Card(id=new_id(), summary=summary, project=self.project, **times))

    def held(self) -> int:
        return self.cards.count([project_shelf(self.project)])

    def close(self) -> None:
        self.team.close()
        self.core.recall.close()
        self.core.activity.close()
        self.core.store.close()


def rows() -> Iterator[Row]:
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 8192), most))
    with Postgres(max_connections=_CLIENTS + 20) as postgres:
        with ExitStack() as stack:
            yield from _teams(postgres, _crowd(stack, postgres, _TEAM_SIZE))
        with ExitStack() as stack:
            took = _wave(_crowd(stack, postgres, _CLIENTS), _CLIENTS)
            note = f"{_CLIENTS * (_CLIENTS - 1):,} deliveries"
            yield Row(f"{_CLIENTS} clients of one project write at once", took, "s", note=note)


def _crowd(stack: ExitStack, postgres: Postgres, team_size: int) -> list[Simulated]:
    address = parse_url(postgres.url(postgres.new_database()))
    shelves = [shelf_named(f"team{number // team_size}") for number in range(_CLIENTS)]
    with closing(Connection(address)) as connection:
        migrate(connection)
        server = Server(connection, lambda: None)
        for shelf in set(shelves):
            server.create(shelf)
    root = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="cuecard-")))
    return [
        stack.enter_context(closing(Simulated(root / f"client{number}", address, shelf)))
        for number, shelf in enumerate(shelves)
    ]


def _teams(postgres: Postgres, crowd: list[Simulated]) -> Iterator[Row]:
    server = psutil.Process(postgres.process.pid)
    before = _cpu(server)
    slowest = max(_wave(crowd, _TEAM_SIZE * (wave + 1)) for wave in range(_WAVES))
    name = f"{_CLIENTS} clients in teams of {_TEAM_SIZE} write at once"
    yield Row(name, slowest, "s", note=f"slowest of {_WAVES}, until all hold all")
    each = 1000 * (_cpu(server) - before) / (_CLIENTS * _WAVES)
    yield Row("Server CPU for a card, with its deliveries", each, "ms")
    before = _cpu(server)
    time.sleep(2 * HEARTBEAT_S)
    idle = 100 * (_cpu(server) - before) / (2 * HEARTBEAT_S)
    yield Row(f"Server CPU with {_CLIENTS} idle clients", idle, "%")
    memory = sum(process.memory_full_info().uss for process in server.children())
    yield Row("Server memory for a connection", memory / _CLIENTS / 1e6, "MB")


def _wave(crowd: list[Simulated], expected: int) -> float:
    """Everybody writes a card. Returns the seconds until everybody holds `expected`."""
    prose, start = Prose(expected), time.perf_counter()
    for client in crowd:
        client.learn(prose.summary())
    for client in crowd:
        while client.held() != expected:
            if time.perf_counter() > start + _GIVE_UP_S:
                raise SystemExit(f"A client holds {client.held()} cards of {expected}.")
            time.sleep(0.02)
    return time.perf_counter() - start


def _cpu(server: psutil.Process) -> float:
    """From the scheduler's counters: the ticks of 200 mostly idle processes round to nothing."""
    processes = [server, *server.children()]
    return (
        sum(int(Path(f"/proc/{p.pid}/schedstat").read_text().split()[0]) for p in processes) / 1e9
    )
