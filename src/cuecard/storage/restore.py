"""Puts a backup in the store's place. The caller holds the manager's lock."""

import os
import secrets
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from cuecard.edge.files import remove
from cuecard.edge.home import Home
from cuecard.errors import InvalidError
from cuecard.storage.opening import MIGRATIONS, applied_migrations, damaged_stores, refuse_newer


def check_backup(source: Path) -> int:
    """Return the number of cards in a backup.

    Raise unless it is a whole store that this version can open.
    """
    if not source.is_file():
        raise InvalidError(f"{source} is not a file. Backups are in the home's `backups` folder.")
    try:
        with closing(_read_only(source)) as connection:
            if connection.execute("PRAGMA integrity_check(1)").fetchone()[0] != "ok":
                raise sqlite3.DatabaseError
            refuse_newer(source, applied_migrations(connection), MIGRATIONS / "store")
            return int(connection.execute("SELECT count(*) FROM cards").fetchone()[0])
    except sqlite3.DatabaseError:
        raise InvalidError(f"{source} is damaged or is no Cuecard store. Try another.") from None


def restore_store(home: Home, source: Path) -> None:
    """Replace the store with a backup.

    The old store, and any damaged one, are kept among the backups.
    """
    aside = Path(f"{home.store}.restoring")
    remove(aside)
    aside.touch(mode=0o600)
    with closing(_read_only(source)) as backup, closing(sqlite3.connect(aside)) as copy:
        backup.backup(copy)
        # Whatever followed the old store's changes has to start again.
        copy.execute("UPDATE meta SET value = ? WHERE name = 'store_id'", (secrets.token_hex(8),))
        copy.commit()
    backups = Path(home.backups)
    backups.mkdir(mode=0o700, exist_ok=True)
    stamp = f"{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}-{secrets.token_hex(2)}"
    kept = {Path(home.store): f"replaced-{stamp}.db"} | {d: d.name for d in damaged_stores(home)}
    for file, name in kept.items():
        for suffix in ("", "-wal", "-shm"):
            if os.path.exists(f"{file}{suffix}"):
                os.rename(f"{file}{suffix}", backups / f"{name}{suffix}")
    os.replace(aside, home.store)
    remove(home.start_failure)


def _read_only(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)
