import os
import threading
from collections.abc import Callable
from contextlib import suppress

from cuecard.client.connection import Connection, StrPath
from cuecard.edge.endpoint import Endpoint
from cuecard.errors import CuecardError
from cuecard.schema.exchange import DateOrder, Exported, ExportFormat, Imported, ImportProgress

_LONGEST_S = 24 * 3600
_WATCH_EVERY_S = 0.25


class ExchangeCalls(Connection):
    """A relative path starts at the client's `cwd`."""

    def import_from(
        self,
        path: StrPath,
        *,
        format: str | None = None,
        dry_run: bool = False,
        dates: DateOrder | None = None,
        source_project: str | None = None,
        on_progress: Callable[[ImportProgress], object] | None = None,
    ) -> Imported:
        """`on_progress` is called from another thread. Ctrl-C stops the manager's work too."""
        endpoint, ticket, done = self._endpoint(), os.urandom(8).hex(), threading.Event()
        body = {"path": self._absolute(path), "format": format, "dry_run": dry_run}
        body |= {"dates": dates, "source_project": source_project, "ticket": ticket}
        if on_progress:
            watch = (endpoint, ticket, done, on_progress)
            threading.Thread(target=self._watch, args=watch, daemon=True).start()
        try:
            reply = self._send(endpoint, "POST", "/v1/imports", body, timeout=_LONGEST_S)
        except KeyboardInterrupt:
            with suppress(CuecardError):
                self._send(endpoint, "DELETE", f"/v1/imports/{ticket}", timeout=5)
            raise
        finally:
            done.set()
        return Imported.model_validate_json(reply)

    def export_to(
        self, path: StrPath, *, format: ExportFormat | None = None, all: bool = False
    ) -> Exported:
        """Without `format`, a folder gets Markdown and anything else JSON Lines."""
        body = {"path": self._absolute(path), "format": format, "all": all}
        reply = self._send(self._endpoint(), "POST", "/v1/exports", body, timeout=_LONGEST_S)
        return Exported.model_validate_json(reply)

    def _absolute(self, path: StrPath) -> str:
        return os.path.join(self.cwd, os.path.expanduser(path))

    def _watch(
        self,
        endpoint: Endpoint,
        ticket: str,
        done: threading.Event,
        on_progress: Callable[[ImportProgress], object],
    ) -> None:
        with suppress(CuecardError):
            while not done.wait(_WATCH_EVERY_S):
                reply = self._send(endpoint, "GET", f"/v1/imports/{ticket}")
                if (progress := ImportProgress.model_validate_json(reply)).running:
                    on_progress(progress)
