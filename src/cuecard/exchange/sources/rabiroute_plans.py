"""RabiRoute's plans, as one file each (0.2.0) or one folder each (later)."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from cuecard.errors import InvalidError
from cuecard.exchange import values
from cuecard.exchange.files import each_file, files_in, folders_in
from cuecard.exchange.found import Fields, Found, FoundCard, Note, Reading, Skip
from cuecard.exchange.jsonfiles import objects
from cuecard.exchange.sources.rabiroute_items import common, fields_of, named, time_of

_ARCHIVED = "已归档"
_STATUSES = {
    **dict.fromkeys(("", "未开始", "待讨论", "not_started"), "not_started"),
    **dict.fromkeys(("进行中", "分析中", "执行中", "in_progress"), "in_progress"),
    **dict.fromkeys(("待补充信息", "待审批", "等待打包", "等待_qa"), "in_progress"),
    **dict.fromkeys(("暂停", "paused"), "paused"),
    **dict.fromkeys(("已完成", "完成", "关闭", _ARCHIVED, "done"), "done"),
}
_TEXTS = ("current_step", "next_action", "waiting_for", "blocked_by")


def read(reading: Reading, role: str, plans: Path) -> Iterator[Found]:
    """Of two plans with one id, the active one counts, and then the later layout."""
    files = []
    for place in ("active", "items/active", "archive", "items/archive"):
        in_folders = [folder / "plan.json" for folder in folders_in(plans / place)]
        files += [file for file in in_folders if file.is_file()]
        files += [file for file in files_in(plans / place, ".json") if file.name != "index.json"]
    return each_file(reading, files, partial(_plan, role, plans, set()))


def _plan(role: str, plans: Path, ids: set[str], reading: Reading, file: Path) -> Iterator[Found]:
    item, where = fields_of(file), reading.place(file)
    shelved = "archive" in file.relative_to(plans).parts[:2]
    fields = _fields(reading, role, file, item, shelved=shelved)
    if fields["id"] in ids:
        return
    ids.add(fields["id"])
    if values.key(item.get("status") or "") not in _STATUSES:
        yield Note(where, f"The status {str(item['status'])[:40]!r} counts as in progress.")
    if item.get("attachments"):
        yield Note(where, "A plan's attachments are not imported. They stay where they are.")
    skips: list[Skip] = []
    feedback = [
        f"- {line.get('kind') or 'feedback'}: {line['text']}"
        for _, line in _log(reading, plans, file, "feedback", skips)
        if line.get("text")
    ]
    if feedback:
        fields["detail"] = "\n".join(["Feedback:", *dict.fromkeys(feedback)])
    earlier = []
    for place, line in _log(reading, plans, file, "history", skips):
        try:
            if line.get("before"):
                earlier.append(_fields(reading, role, file, named(line["before"]), shelved=False))
        except InvalidError as error:
            skips.append(Skip(place, str(error)))
    if earlier:
        fields["revisions"] = [old | {"revision": n} for n, old in enumerate(earlier, 1)]
        fields |= {"revision": len(earlier) + 1, "source": reading.source(file)}
    yield from skips
    yield FoundCard(where, fields, reading.source(file))


def _log(
    reading: Reading, plans: Path, file: Path, name: str, skips: list[Skip]
) -> Iterator[tuple[str, Fields]]:
    in_folder = file.name == "plan.json"
    log = file.with_name(f"{name}.jsonl") if in_folder else plans / name / f"{file.stem}.jsonl"
    for line in objects(reading, log) if log.is_file() else ():
        if isinstance(line, Skip):
            skips.append(line)
        else:
            yield line


def _fields(reading: Reading, role: str, file: Path, item: Fields, *, shelved: bool) -> Fields:
    written = str(item.get("status") or "").strip()
    status = _STATUSES.get(values.key(written), "in_progress")
    archived = shelved or _ARCHIVED in (written, item.get("archive_status"))
    current = str(item.get("current_step_id") or "")
    steps = [
        _step(reading, number, step, current, status)
        for number, step in enumerate(values.items("steps", item.get("steps")), 1)
    ]
    working = [step["id"] for step in steps if step["status"] == "in_progress"]
    plan = {
        "status": status,
        "steps": steps,
        "current_step_id": current if current in working else next(iter(working), None),
        "importance": _level(item.get("importance")),
        "urgency": _level(item.get("urgency")),
        **{name: values.text(name, item.get(name)) for name in _TEXTS},
        **{
            name: time_of(reading, item, name) for name in ("due_at", "completed_at", "archived_at")
        },
    }
    # A role's own status says more than the four that a plan has here.
    is_own = written not in ("", "未开始", "进行中", "暂停", "已完成", _ARCHIVED)
    state = {"status": "archived" if archived else "active", "tags": [written[:80]] * is_own}
    return common(role, "plan", file, item) | state | {"plan": plan}


def _step(reading: Reading, number: int, given: Any, current: str, plan_status: str) -> Fields:
    step = {"title": given} if isinstance(given, str) else named(given)
    step_id = str(step.get("id") or f"s{number}")
    completed = time_of(reading, step, "completed_at")
    status = _STATUSES.get(values.key(step["status"])) if step.get("status") else None
    if status not in ("not_started", "in_progress", "done"):
        is_done = completed or plan_status == "done"
        status = "done" if is_done else "in_progress" if step_id == current else "not_started"
    approval = named(step.get("approval_request") or {})
    asked = [f"Approval {name.replace('_', ' ')}: {v}" for name, v in approval.items() if v]
    return {
        "id": step_id,
        "title": values.text("title", step.get("title")) or step_id,
        "status": status,
        "detail": "\n".join([values.text("detail", step.get("detail")), *asked]).strip(),
        "waiting_for": values.text("waitingFor", step.get("waiting_for")),
        "blocked_by": values.text("blockedBy", step.get("blocked_by")),
        "started_at": time_of(reading, step, "started_at"),
        "completed_at": completed,
    }


def _level(value: Any) -> int | None:
    """0 is the highest, and 4 stands for none."""
    return {"0": 0, "1": 1, "2": 2, "3": 3}.get(str(value).strip().removesuffix(".0"))
