"""Works out from a session's turns which task is in hand, and what is left of it."""

from collections.abc import Mapping
from dataclasses import dataclass

from cuecard.activity.failures import Failure
from cuecard.activity.requests import (
    has_content,
    is_order,
    is_question,
    is_remark,
    stands_alone,
    states_a_task,
)
from cuecard.activity.turns import MOST_FILES, Turn, Turns
from cuecard.masking import excerpt

Uncommitted = Mapping[str, float] | None
"""Changed files and their times, or None where git cannot say."""

_MOST_REQUESTS = 3
_FILE_CLOCK_S = 0.005  # Files are dated by a clock that lags a little.


@dataclass(frozen=True, slots=True)
class Task:
    goal: str
    began_with: str
    """The earlier request that began the work on its files, or the discussion that it ends."""
    requests: list[str]
    files: list[str]
    failure: Failure | None
    branch: str
    has_edited: bool


def task_of(kept: Turns, uncommitted: Uncommitted, branch: str) -> Task:
    """Return the task in hand. `uncommitted` and `branch` describe the worktree as it is now."""
    turns = kept.turns
    left = [_left_of(turn, _start(turns, n), uncommitted, branch) for n, turn in enumerate(turns)]
    worked = [n for n, files in enumerate(left) if files]
    failed = [n for n, turn in enumerate(turns) if kept.failure and turn.began == kept.failed_in]
    latest = (worked or failed or [len(turns) - 1])[-1]
    goal = _goal(turns, latest)
    origin = _origin(turns, [{*t.files, *fs} for t, fs in zip(turns, left, strict=True)], goal)
    is_discussion = (
        (goal < latest and not turns[goal].files)
        or is_question(turns[goal].request)
        or (goal and is_remark(turns[goal].request) and is_question(turns[goal - 1].request))
    )
    opening = origin
    if origin == goal and worked and is_discussion and not stands_alone(turns[goal].request):
        opening = _opening(turns, goal)
    since = [n for n in range(goal + 1, len(turns)) if has_content(turns[n].request)]
    since = [n for n in since if turns[n].request != turns[goal].request]
    # The request that led to the latest edits stays, however many have followed it.
    led = [n for n in since if n <= latest][-1:]
    others = [n for n in since if n not in led][len(led) - _MOST_REQUESTS :]
    files = [file for files in left for file in files]
    is_current = kept.failed_in >= turns[origin].began
    return Task(
        goal=turns[goal].request if has_content(turns[goal].request) else "",
        began_with=turns[opening].request if opening != goal else "",
        requests=list(dict.fromkeys(turns[n].request for n in sorted(led + others))),
        files=list(dict.fromkeys(reversed(files)))[:MOST_FILES][::-1],
        failure=kept.failure if is_current else None,
        branch=turns[latest].branch,
        has_edited=bool(worked) or any(turn.files for turn in turns),
    )


def _start(turns: list[Turn], n: int) -> float:
    """Return the earliest time that a file written in the turn `n` can have."""
    start = turns[n].began - _FILE_CLOCK_S
    return max(start, turns[n - 1].ended) if n and turns[n - 1].may_have_written else start


def _left_of(turn: Turn, start: float, uncommitted: Uncommitted, branch: str) -> list[str]:
    """Return the files that a turn changed and that are not committed, latest last."""
    pending = {file: seen for file, seen in turn.files.items() if file not in turn.committed}
    if uncommitted is None:
        return list(pending)
    during = [
        (at, file)
        for file, at in uncommitted.items()
        if turn.may_have_written and start <= at <= turn.ended
    ]
    dated = [excerpt(file, 300) for _, file in sorted(during)[-MOST_FILES:]]
    # Git cannot speak for an edit that never reached this disk, as in a container.
    named = [
        file
        for file, seen in pending.items()
        if (file in uncommitted and turn.branch == branch) or (not seen and file not in dated)
    ]
    return [file for file in dated if file not in named] + named


def _goal(turns: list[Turn], latest: int) -> int:
    """Return the turn that stated the task which the turn `latest` works on."""
    worded = [n for n in range(latest, -1, -1) if has_content(turns[n].request)]
    return next((n for n in worded if states_a_task(turns[n].request)), (worded or [latest])[-1])


def _origin(turns: list[Turn], edited: list[set[str]], goal: int) -> int:
    """Return the turn that began the uncommitted work on the files that the goal changes."""
    origin, files = goal, set[str]().union(*edited[goal:])
    for n in range(goal - 1, -1, -1):
        if turns[n].committed:
            break
        if files & edited[n]:
            origin, files = _goal(turns, n), files | edited[n]
    return origin


def _opening(turns: list[Turn], goal: int) -> int:
    """Return the turn that began the discussion, since the last one whose work was committed.

    A question is about the latest order before it, and a decision answers the first request.
    """
    first = max((n + 1 for n in range(goal) if turns[n].committed), default=0)
    stated = [n for n in range(first, goal) if states_a_task(turns[n].request)]
    asked = [n for n in stated if not is_question(turns[n].request)] or stated or [goal]
    if is_question(turns[goal].request):
        return next((n for n in reversed(asked) if is_order(turns[n].request)), asked[0])
    return asked[0]
