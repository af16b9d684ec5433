"""The manager's one error boundary."""

import contextlib
import logging

from pydantic import ValidationError

from cuecard.edge import __version__
from cuecard.edge.home import Home
from cuecard.errors import CuecardError, UnavailableError, invalid
from cuecard.storage.faults import explain, is_corruption
from cuecard.storage.opening import mark_suspect

log = logging.getLogger(__name__)


def as_refusal(home: Home, error: Exception) -> CuecardError:
    """What to tell the caller. A bug goes to the log."""
    if isinstance(error, CuecardError):
        return error
    if isinstance(error, ValidationError):
        return invalid(error.errors())
    if is_corruption(error):
        with contextlib.suppress(OSError):
            mark_suspect(home.store)
            mark_suspect(home.activity)
    if known := explain(error):
        log.error("%s (%s)", known, error)
        return known
    log.error("Unexpected error in Cuecard %s", __version__, exc_info=error)
    return UnavailableError(f"Cuecard failed with {type(error).__name__}. See {home.log}.")
