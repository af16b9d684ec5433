"""Tells the user when a folder probably belongs to another project."""

from cuecard.core import Capability, Core, HookCall
from cuecard.schema.events import Reply


class ProjectsCapability(Capability):
    def __init__(self, core: Core) -> None:
        self._core = core

    def observe(self, hook: HookCall) -> Reply | None:
        if hook.event.moment != "session_start":
            return None
        return Reply(notice=self._core.projects.suggestion(hook.workspace))
