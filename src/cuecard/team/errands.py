"""The one-off talks with a server that a command waits for."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TYPE_CHECKING, TypeVar

from cuecard.errors import UnavailableError
from cuecard.team.address import Address

if TYPE_CHECKING:
    from cuecard.team.server import Server

Result = TypeVar("Result")

_LOOK_UP_EVERY_S = 0.1


def run_errand(
    address: Address, errand: Callable[["Server"], Result], closing: threading.Event
) -> Result:
    """On a connection and a thread of its own, which a closing manager can leave behind."""
    outcome: Future[Result] = Future()
    done = threading.Event()

    def run() -> None:
        try:
            outcome.set_result(_on_new_connection(address, errand))
        except Exception as error:
            outcome.set_exception(error)
        done.set()

    threading.Thread(target=run, name="team errand", daemon=True).start()
    while not done.wait(_LOOK_UP_EVERY_S):
        if closing.is_set():
            raise stopped()
    return outcome.result()


def stopped() -> UnavailableError:
    return UnavailableError("Team sync was stopped before it had finished. Run the command again.")


def _on_new_connection(address: Address, errand: Callable[["Server"], Result]) -> Result:
    from cuecard.team.connection import Connection
    from cuecard.team.server import Server

    connection = Connection(address)
    try:
        return errand(Server(connection, lambda: None))
    finally:
        connection.close()
