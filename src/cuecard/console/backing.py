"""What the manager lends to the console."""

from collections.abc import Callable
from dataclasses import dataclass

from cuecard.console.sign_ins import SignIns
from cuecard.errors import CuecardError
from cuecard.operations.app import App
from cuecard.operations.visits import Caller
from cuecard.schema.install import DoctorReport


@dataclass(frozen=True, slots=True)
class Backing:
    app: App
    sign_ins: SignIns
    doctor: Callable[[Caller], DoctorReport]
    refusal: Callable[[Exception], CuecardError]
    """The manager's error boundary."""
