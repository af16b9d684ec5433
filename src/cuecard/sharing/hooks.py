"""Reads the shared folders before a briefing or a prompt, and tells the user what changed."""

import os
import time
from collections import Counter
from datetime import timedelta

from cuecard.context.text import one_line
from cuecard.core import Call, Capability, Core, HookCall
from cuecard.schema.cards import USER_SHELF, project_shelf
from cuecard.schema.events import Reply
from cuecard.schema.manager import Finding
from cuecard.schema.projects import Workspace
from cuecard.sharing.offer import holds_cards, usual_folder
from cuecard.sharing.service import Copy, Sharing
from cuecard.team.service import Team
from cuecard.text import counted

_LONGEST_WAIT_S = 20
_TIME_FOR_THE_REPLY_S = 1.2
_BETWEEN_OFFERS = timedelta(days=7)
_NAME_BYTES = 80


class SharingCapability(Capability):
    def __init__(self, core: Core, team: Team) -> None:
        self._core = core
        self.service = Sharing(core, team)
        self._told: dict[str, str] = {}
        """By folder, the failure that its user last heard of."""

    def visit(self, workspace: Workspace | None) -> None:
        """Bring the caller's folders up to date before a command or a tool runs."""
        self.service.enter(workspace)
        if workspace:
            self.service.refresh(workspace, _LONGEST_WAIT_S)

    def observe(self, hook: HookCall) -> Reply | None:
        moment, workspace = hook.event.moment, hook.workspace
        self.service.enter(workspace)
        if moment == "stop":
            self.service.refresh(workspace, 0, thorough=True)
        if moment not in ("session_start", "prompt"):
            return None
        left = hook.deadline - time.monotonic() - _TIME_FOR_THE_REPLY_S
        self.service.refresh(workspace, min(max(left, 0), _LONGEST_WAIT_S))
        lines = [self._news(copy, workspace) for copy in self.service.copies(workspace)]
        lines.append(self._offer(workspace) if moment == "session_start" else "")
        return Reply(notice=" ".join(filter(None, lines)))

    def close(self) -> None:
        self.service.close()

    def is_busy(self) -> bool:
        return self.service.is_busy()

    def tidy(self) -> None:
        self.service.forget_removed_worktrees()

    def forget_project(self, project: str) -> None:
        # In the transaction that purges its cards, or their files would be removed too.
        self.service.shelves.remove(project_shelf(project))
        self._core.store.after_commit(self.service.reload)

    def move_project(self, source: str, target: str) -> None:
        folders, shelves = self.service.folders, self.service.shelves
        if (folder := folders.get(project_shelf(source))) and project_shelf(target) not in folders:
            shelves.add(project_shelf(target), target, folder, self._core.cards.last_change)
        self.forget_project(source)

    def diagnose(self, call: Call) -> list[Finding]:
        return self.summarise(call)

    def summarise(self, call: Call) -> list[Finding]:
        findings = []
        for copy in self.service.copies(call.place):
            path = copy.listing.folder
            files = [
                f for f in self.service.state(copy.shelf).files(path).values() if not f.absence
            ]
            problems = [f"{file.name}: {file.problem}" for file in files if file.problem][:3]
            problems += [f"It is not in step: {copy.failure}."] if copy.failure else []
            detail = " ".join([f"{counted(len(files), 'card')} in {path}.", *problems])
            findings.append(Finding(name="share", ok=not problems, detail=detail))
        if call.place and (folder := self._unagreed_folder(call.place)):
            detail = f"The cards in {folder} are not used. `cuecard share` takes them."
            findings.append(Finding(name="share", ok=False, detail=detail, advisory=True))
        return findings

    def _news(self, copy: Copy, workspace: Workspace) -> str:
        path, state = copy.listing.folder, self.service.state(copy.shelf)
        if copy.failure != self._told.get(path, ""):
            self._told[path] = copy.failure
            if copy.failure:
                return f"Cuecard cannot keep {_name(path, workspace)} in step: {copy.failure}."
        if not (news := state.news()):
            return ""
        heard = Counter({name: -count for name, count in news.items()})
        self._core.store.write_or_defer(lambda: state.add_news(heard), flush=False)
        wordings = {name: name for name in ("new", "edited", "retired")} | {
            "conflicts": "in conflict (`cuecard review`)",
            "unreadable": "unreadable (`cuecard share` says why)",
        }
        counts = ", ".join(
            f"{news[name]:,} {what}" for name, what in wordings.items() if news[name]
        )
        return f"Cuecard: the shared cards in {_name(path, workspace)} changed: {counts}."

    def _offer(self, workspace: Workspace) -> str:
        shelves, now = self.service.shelves, self._core.clock()
        folder = self._unagreed_folder(workspace)
        if not folder or shelves.next_offer(workspace.project) > now.timestamp():
            return ""
        until = (now + _BETWEEN_OFFERS).timestamp()
        self._core.store.write_or_defer(lambda: shelves.put_off_offer(workspace.project, until))
        return (
            f"Cuecard: this repository has shared cards in {_name(folder, workspace)}."
            " None is used until you run `cuecard share`."
        )

    def _unagreed_folder(self, workspace: Workspace) -> str:
        if project_shelf(workspace.project) in self.service.folders:
            return ""
        folder = usual_folder(workspace.root)
        is_personal = folder == self.service.folders.get(USER_SHELF)
        return folder if not is_personal and holds_cards(folder) else ""


def _name(folder: str, workspace: Workspace) -> str:
    return one_line(folder.removeprefix(workspace.root + os.sep), _NAME_BYTES) + os.sep
