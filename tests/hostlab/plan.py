"""Everything that describes one run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tests.hostlab.steps import Step

REPOSITORY = Path(__file__).resolve().parents[2]
PINNED_CLIS = REPOSITORY / ".tools" / "hosts" / "node_modules" / ".bin"
OPENCODE_2 = REPOSITORY / ".tools" / "opencode2" / "node_modules" / ".bin"

DUMMY_KEY = "hostlab-dummy-key-not-a-secret"
FINAL_TEXT = "HOSTLAB-DONE"
EXIT_UNAVAILABLE = 77


class UnavailableError(Exception):
    """This machine cannot carry out the plan."""


@dataclass(frozen=True)
class Plan:
    host: str
    project: Path
    home: Path
    prompt: str = ""
    steps: Sequence[Step] = ()
    final_text: str = FINAL_TEXT
    """What the model says whenever it has no call to make."""
    resume: bool = False
    """Continue the project's latest session."""
    trust: bool = True
    """Record that the user trusts the project and its hooks."""
    sandbox: bool = False
    """Leave Codex in its own default sandbox, with its default approvals.

    Headless, it then refuses an MCP tool that is not annotated as read-only, or as neither
    destructive nor open-world.
    """
    model: str | None = None
    env: Mapping[str, object] = field(default_factory=dict)
    """Extra variables, such as CUECARD_HOME."""
    args: Sequence[str] = ()
    """Extra arguments for the host."""
    command: Sequence[object] = ()
    """Run this in place of the host."""
    endpoint_in_home: bool = False
    """Put the endpoint and key in the home's host settings, and not in the environment."""
    timeout: float = 120.0

    @property
    def cli(self):
        return str((OPENCODE_2 if self.host == "opencode2" else PINNED_CLIS) / self.host)

    def path(self, step):
        return str(self.project / step.target)
