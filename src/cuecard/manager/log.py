"""The manager's log: bounded, private and masked."""

import logging
from logging.handlers import RotatingFileHandler

from cuecard.edge.home import Home
from cuecard.masking import mask

LOG_BYTES = 1_000_000
_ENTRY_CHARS = 8000


class _Masked(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return mask(super().format(record))[:_ENTRY_CHARS]


def start_log(home: Home) -> None:
    handler = RotatingFileHandler(home.log, maxBytes=LOG_BYTES, backupCount=1, encoding="utf-8")
    handler.setFormatter(_Masked("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logging.raiseExceptions = False
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.getLogger("cuecard").setLevel(logging.INFO)
