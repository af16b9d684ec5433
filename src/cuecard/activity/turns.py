"""Records a session as turns: each request, and what the agent did for it."""

import os
import time

from pydantic import Field

from cuecard.activity.failures import Failure, Job
from cuecard.activity.typed import approved_plan
from cuecard.edge.markers import MARKER
from cuecard.files import is_inside
from cuecard.masking import excerpt, mask_private
from cuecard.projects.git import branch_of
from cuecard.schema.base import Record
from cuecard.schema.events import Event, ToolCall
from cuecard.schema.projects import Workspace
from cuecard.shell.actions import script_of
from cuecard.shell.commands import displays_only, written_paths

MOST_FILES = 12
_CHARS = 300
_MOST_TURNS = 24
_LATEST_TURNS = 4
_MOST_PASSES = 4


class Turn(Record):
    request: str = ""
    branch: str = ""
    began: float = 0
    ended: float = 0
    """Like `began`, on the clock that dates files."""
    files: dict[str, bool] = Field(default_factory=dict)
    """What the agent plainly edited, latest last, and whether git can know of each."""
    may_have_written: bool = False
    """It edited or ran something, so files that changed during the turn count as its own."""
    committed: set[str] = Field(default_factory=set)
    """Those of `files` that a commit has followed."""
    used_tools: bool = False
    is_answered: bool = False


class Turns(Record):
    """All that is kept of one session for its trail."""

    turns: list[Turn] = Field(default_factory=list)
    failure: Failure | None = None
    failed_in: float = 0
    """When the turn of the failure began."""
    passes: list[Job] = Field(default_factory=list)
    """The latest checks that passed, which may solve an earlier session's failure."""
    last_answer: str = ""

    def follow(self, event: Event, workspace: Workspace) -> None:
        is_idle = not self.turns or self.turns[-1].is_answered
        if event.moment == "prompt" and not event.agent:
            if (request := _request(event)) or is_idle:
                self._begin(request, workspace)
        elif event.tool:
            if is_idle:
                self._begin("", workspace)
            self._follow_tool(event, event.tool, workspace)
        elif event.moment == "stop" and not event.agent:
            self.last_answer = excerpt(event.answer, _CHARS) or self.last_answer
        if self.turns and not self.turns[-1].is_answered:
            self.turns[-1].ended = time.time()
            self.turns[-1].is_answered = event.moment == "stop" and not event.agent

    def _begin(self, request: str, workspace: Workspace) -> None:
        self.turns.append(Turn(request=request, branch=branch_of(workspace), began=time.time()))
        while len(self.turns) > _MOST_TURNS:
            # The first to go are those that neither edited nor came just before an edit.
            older = range(1, len(self.turns) - _LATEST_TURNS)
            idle = (n for n in older if not self.turns[n].files and not self.turns[n + 1].files)
            del self.turns[next(idle, 1)]

    def _follow_tool(self, event: Event, tool: ToolCall, workspace: Workspace) -> None:
        turn = self.turns[-1]
        turn.used_tools = True
        if tool.kind == "edit" and tool.outcome != "failed":
            self._edited(list(tool.paths), workspace, by_tool=True)
        if tool.kind != "shell" or displays_only(tool.command):
            return
        if tool.outcome != "failed":
            self._edited(written_paths(tool.command, event.cwd), workspace)
        # Taken apart, a command would lose the tags around its private part.
        actions = script_of(mask_private(tool.command), event.cwd).actions
        jobs = [Job.of(action) for action in actions]
        if any(job.program not in ("git", "gh") for job in jobs):
            turn.may_have_written, turn.branch = True, branch_of(workspace)
        if tool.interrupted or not jobs:
            return
        if tool.judgement.outcome == "failed":
            self._failed(Failure.of(tool, jobs), by_subagent=bool(event.agent))
        elif tool.judgement.outcome == "passed" or tool.output.strip():
            self._passed(jobs)

    def _edited(self, paths: list[str], workspace: Workspace, *, by_tool: bool = False) -> None:
        turn = self.turns[-1]
        roots = [w.root for w in (workspace, *workspace.touched) if w.project == workspace.project]
        for path in map(os.path.realpath, paths[:MOST_FILES]):
            if any(is_inside(path, root) for root in roots):
                name = excerpt(os.path.relpath(path, workspace.root), _CHARS)
                others = [(file, seen) for file, seen in turn.files.items() if file != name]
                # A command may have deleted the file, or only have seemed to name one.
                is_here = not by_tool or os.path.lexists(path)
                turn.files = dict([*others, (name, is_here)][-MOST_FILES:])
                turn.may_have_written, turn.branch = True, branch_of(workspace)
                turn.committed &= set(turn.files) - {name}
                if self.failure:
                    self.failure.follows_edits = False

    def _failed(self, failure: Failure, *, by_subagent: bool) -> None:
        self.passes = [job for job in self.passes if not any(map(job.covers, failure.jobs))]
        # A subagent's dead ends are its own, and a slip does not hide a failing test.
        outranks = failure.is_check or not (self.failure and self.failure.is_check)
        if outranks and not by_subagent:
            self.failure, self.failed_in = failure, self.turns[-1].began

    def _passed(self, jobs: list[Job]) -> None:
        self.failure = self.failure.after(jobs) if self.failure else None
        checks = [job for job in jobs if job.is_check and job not in self.passes]
        self.passes = [*self.passes, *checks][-_MOST_PASSES:]
        if any(job.program == "git" and job.operands[:1] == ["commit"] for job in jobs):
            for turn in self.turns:
                turn.committed = set(turn.files)


def _request(event: Event) -> str:
    if title := approved_plan(event):
        return excerpt(f"Implement the approved plan: {title}", _CHARS)
    return excerpt(MARKER.sub("", event.typed), _CHARS)
