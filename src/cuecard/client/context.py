from cuecard.client.connection import Connection
from cuecard.schema.activity import DeliveryList, SessionList
from cuecard.schema.briefing import Brief, Previewed
from cuecard.schema.manager import Stats


class ContextCalls(Connection):
    def brief(self, query: str = "", *, verbose: bool = False) -> Brief:
        return self._call(Brief, "POST", "/v1/brief", {"query": query, "verbose": verbose})

    def preview(
        self,
        *,
        prompt: str | None = None,
        command: str | None = None,
        file: str | None = None,
        error: str | None = None,
        role: str | None = None,
    ) -> Previewed:
        """With no cue, the briefing of a new session."""
        body = {"prompt": prompt, "command": command, "file": file, "error": error, "role": role}
        return self._call(Previewed, "POST", "/v1/preview", body)

    def why(self, *, session: str | None = None, limit: int = 20) -> DeliveryList:
        return self._call(DeliveryList, "GET", "/v1/deliveries", of=session, limit=limit)

    def sessions(self, *, limit: int = 100) -> SessionList:
        return self._call(SessionList, "GET", "/v1/sessions", limit=limit)

    def stats(self) -> Stats:
        return self._call(Stats, "GET", "/v1/stats")
