"""What a run leaves for a test to assert on."""

from dataclasses import dataclass, field


def strings(node):
    """Yield every string value in a JSON document, in document order."""
    if isinstance(node, str):
        yield node
    elif isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from strings(child)


@dataclass(frozen=True)
class Request:
    """One request to the model."""

    kind: str
    """`main`, `subagent`, `compaction` or `side` (titles, and anything else without tools)."""
    path: str
    time: float
    body: dict = field(repr=False)

    @property
    def text(self):
        """Every string in the body, for substring assertions."""
        return "\n".join(strings(self.body))


@dataclass(frozen=True)
class Session:
    exit_code: int | None
    stdout: str = field(repr=False)
    stderr: str = field(repr=False)
    requests: list[Request] = field(repr=False)
    faults: list[str]
    """Why the script did not play to its end; empty if it did."""

    @property
    def main(self):
        return self._of_kind("main")

    @property
    def subagent(self):
        return self._of_kind("subagent")

    @property
    def side(self):
        return self._of_kind("side")

    @property
    def compactions(self):
        return self._of_kind("compaction")

    @property
    def after_compaction(self):
        """The main requests that follow the last compaction."""
        compacted = self.compactions[-1].time
        return [request for request in self.main if request.time > compacted]

    def _of_kind(self, kind):
        return [request for request in self.requests if request.kind == kind]
