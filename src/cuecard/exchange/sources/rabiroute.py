"""Reads RabiRoute's role folders: personas, skills, memories, consolidations and plans."""

from collections.abc import Iterator
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from cuecard.errors import InvalidError
from cuecard.exchange import parsing, values
from cuecard.exchange.fields import title_and_body
from cuecard.exchange.reading import (
    Fields,
    Found,
    FoundCard,
    FoundRecord,
    Note,
    Skip,
    SourceReading,
    each_file,
    files_in,
    folders_in,
)
from cuecard.exchange.values import parse_time
from cuecard.roles.folder import PERSONA_FILE
from cuecard.roles.skill_text import parse_skill
from cuecard.roles.validation import normalise_name

_READ_PARTS = (PERSONA_FILE, "skills", "memory", "plans")
_ADVICE = {
    **dict.fromkeys(
        ("growth.md", "skills.md", "prompts"),
        "Add what still matters to the persona, or as a skill.",
    ),
    "personaConfig.json": "A role's limits are the setting `roles.overrides`.",
}

_ARCHIVED = "已归档"
_PLAN_STATUSES = {
    **dict.fromkeys(("", "未开始", "待讨论", "not_started"), "not_started"),
    **dict.fromkeys(("进行中", "分析中", "执行中", "in_progress"), "in_progress"),
    **dict.fromkeys(("待补充信息", "待审批", "等待打包", "等待_qa"), "in_progress"),
    **dict.fromkeys(("暂停", "paused"), "paused"),
    **dict.fromkeys(("已完成", "完成", "关闭", _ARCHIVED, "done"), "done"),
}
_PLAN_TEXTS = ("current_step", "next_action", "waiting_for", "blocked_by")
_PLAN_DETAILS = ("priority", "kind", "project", "source")
_CARD_FIELDS = {
    *("id", "role_id", "title", "focus", "keywords"),
    *("created_at", "updated_at", "viewed_at", "recalled_at"),
}
# The fields that come in, or that follow from those. Any other is named in a note.
_KEPT = {
    "skill": {*_CARD_FIELDS, "name", "summary", "description", "status"},
    "memory": {
        *_CARD_FIELDS,
        *("content", "input_memory_ids", "consolidation_run_id", "consolidated_at"),
    },
    "plan": {
        *(*_CARD_FIELDS, *_PLAN_TEXTS, *_PLAN_DETAILS),
        *("status", "archive_status", "steps", "current_step_id", "is_blocked"),
        *("importance", "urgency", "due_at", "completed_at", "archived_at"),
    },
    "step": {
        *("id", "title", "status", "detail", "waiting_for", "blocked_by", "is_blocked"),
        *("started_at", "completed_at", "approval_request"),
    },
    "consolidation": {
        *("id", "role_id", "type", "status", "trigger", "trigger_source"),
        *("input_memory_ids", "output_memory_ids", "written_memory_ids"),
        *("requested_at", "completed_at"),
    },
}


def recognises(path: Path) -> bool:
    return bool(_role_folders(path))


def read(reading: SourceReading) -> Iterator[Found]:
    for folder in _role_folders(reading.path):
        role = normalise_name(folder.name)
        yield from each_file(reading, [folder / PERSONA_FILE], partial(_persona, role))
        yield from each_file(reading, files_in(folder / "skills", ".md"), partial(_skill, role))
        for tier in ("recent", "consolidated"):
            place = folder / "memory" / tier
            # Of two files with one id, the Markdown one counts.
            files = [*files_in(place, ".md"), *files_in(place, ".json")]
            yield from each_file(reading, files, partial(_memory, role, tier, set()))
        consolidations = files_in(folder / "memory/consolidation-runs", ".json")
        yield from each_file(reading, consolidations, partial(_consolidation, role))
        yield from _plans(reading, role, folder / "plans")
        for part in sorted(filter(_is_left_out, folder.iterdir())):
            advice = _ADVICE.get(part.name, "It stays where it is.")
            yield Note(reading.place(part), f"{part.name} is not imported. {advice}")


def _is_left_out(part: Path) -> bool:
    if part.name in _READ_PARTS or part.name.lower().startswith((".", "readme")):
        return False
    return not part.is_dir() or any(not file.name.startswith(".") for file in part.iterdir())


def _fields_left_out(where: str, kind: str, item: Fields) -> Iterator[Note]:
    for name, value in item.items():
        if name not in _KEPT[kind] and value not in (None, "", [], {}):
            yield Note(where, f"A {kind}'s `{name[:40]}` is not imported. It stays in the file.")


def _role_folders(path: Path) -> list[Path]:
    if path.name == PERSONA_FILE:
        return [path.parent]
    if (path / PERSONA_FILE).is_file():
        return [path]
    for place in (path, path / "roles", path / "data/roles"):
        if found := [folder for folder in folders_in(place) if (folder / PERSONA_FILE).is_file()]:
            return found
    return []


def _persona(role: str, reading: SourceReading, file: Path) -> Iterator[Found]:
    fields = {"id": role, "persona": parsing.read_page(file)}
    yield FoundRecord(
        reading.place(file), "role", fields | {"updated_at": parsing.changed_at(file)}
    )


def _skill(role: str, reading: SourceReading, file: Path) -> Iterator[Found]:
    text = parsing.read_page(file)
    skill, header = parse_skill(text, file.stem), parsing.split_page(text, loose=True)[0]
    fields = _common_fields(role, "skill", file, header) | {
        "summary": skill.title,
        "focus": skill.focus,
        "keywords": skill.keywords,
        "detail": skill.content,
        "status": skill.status,
    }
    yield from _fields_left_out(reading.place(file), "skill", header)
    yield FoundCard(reading.place(file), fields, reading.source(file))


def _memory(
    role: str, tier: str, ids: set[str], reading: SourceReading, file: Path
) -> Iterator[Found]:
    if file.name == "index.json":
        return
    item = _read_item(file)
    fields = _common_fields(role, "memory", file, item)
    if fields["id"] in ids:
        return
    ids.add(fields["id"])
    consolidated_at = _time(reading, item, "consolidated_at") if tier == "recent" else None
    fields |= {"detail": item.get("content"), "status": "archived" if consolidated_at else "active"}
    fields["memory"] = {
        "tier": tier,
        "inputs": _ids(item, "input_memory_ids"),
        "consolidation": item.get("consolidation_run_id") or None,
        "consolidated_at": consolidated_at,
    }
    yield from _fields_left_out(reading.place(file), "memory", item)
    yield FoundCard(reading.place(file), fields, reading.source(file))


def _consolidation(role: str, reading: SourceReading, file: Path) -> Iterator[Found]:
    item = _read_item(file)
    completed = _time(reading, item, "completed_at")
    outputs = _ids(item, "output_memory_ids") or _ids(item, "written_memory_ids")
    is_done = completed or outputs or item.get("status") == "completed"
    trigger = item.get("trigger") or item.get("trigger_source") or "auto"
    requested = _time(reading, item, "requested_at") or completed
    fields = {
        "id": item.get("id") or file.stem,
        "role": role,
        "status": "completed" if is_done else "requested",
        "trigger": "auto" if trigger == "auto" else "manual",
        "inputs": _ids(item, "input_memory_ids"),
        "outputs": outputs,
        "requested_at": requested or parsing.changed_at(file),
        "completed_at": completed,
    }
    yield from _fields_left_out(reading.place(file), "consolidation", item)
    yield FoundRecord(reading.place(file), "consolidation", fields)


def _ids(item: Fields, name: str) -> list[str]:
    return values.labels(name, item.get(name))


def _plans(reading: SourceReading, role: str, plans: Path) -> Iterator[Found]:
    """Yield a role's plans, which are one file each (RabiRoute 0.2.0) or one folder each.

    Of two plans with one id, the active one counts, and then the one in the later layout.
    """
    files = []
    for place in ("active", "items/active", "archive", "items/archive"):
        in_folders = [folder / "plan.json" for folder in folders_in(plans / place)]
        files += [file for file in in_folders if file.is_file()]
        files += [file for file in files_in(plans / place, ".json") if file.name != "index.json"]
    return each_file(reading, files, partial(_plan, role, plans, set()))


def _plan(
    role: str, plans: Path, ids: set[str], reading: SourceReading, file: Path
) -> Iterator[Found]:
    item, where = _read_item(file), reading.place(file)
    in_archive = "archive" in file.relative_to(plans).parts[:2]
    fields = _plan_fields(reading, role, file, item, in_archive=in_archive)
    if fields["id"] in ids:
        return
    ids.add(fields["id"])
    if values.key(item.get("status") or "") not in _PLAN_STATUSES:
        yield Note(where, f"The status {str(item['status'])[:40]!r} counts as in progress.")
    yield from _fields_left_out(where, "plan", item)
    for step in values.items("steps", item.get("steps")):
        if isinstance(step, dict):
            yield from _fields_left_out(where, "step", _with_normal_names(step))
    skips: list[Skip] = []
    feedback = [
        f"- {line.get('kind') or 'feedback'}: {line['text']}"
        for _, line in _plan_log(reading, plans, file, "feedback", skips)
        if line.get("text")
    ]
    if feedback:
        lines = [fields["detail"], "Feedback:", *dict.fromkeys(feedback)]
        fields["detail"] = "\n".join(lines).strip()
    earlier = []
    for place, line in _plan_log(reading, plans, file, "history", skips):
        try:
            if line.get("before"):
                earlier.append(
                    _plan_fields(
                        reading, role, file, _with_normal_names(line["before"]), in_archive=False
                    )
                )
        except InvalidError as error:
            skips.append(Skip(place, str(error)))
    if earlier:
        fields["revisions"] = [old | {"revision": n} for n, old in enumerate(earlier, 1)]
        fields |= {"revision": len(earlier) + 1, "source": reading.source(file)}
    yield from skips
    yield FoundCard(where, fields, reading.source(file))


def _plan_log(
    reading: SourceReading, plans: Path, file: Path, name: str, skips: list[Skip]
) -> Iterator[tuple[str, Fields]]:
    in_folder = file.name == "plan.json"
    log = file.with_name(f"{name}.jsonl") if in_folder else plans / name / f"{file.stem}.jsonl"
    for line in parsing.json_lines(reading, log) if log.is_file() else ():
        if isinstance(line, Skip):
            skips.append(line)
        else:
            yield line


def _plan_fields(
    reading: SourceReading, role: str, file: Path, item: Fields, *, in_archive: bool
) -> Fields:
    written = str(item.get("status") or "").strip()
    status = _PLAN_STATUSES.get(values.key(written), "in_progress")
    archived = in_archive or _ARCHIVED in (written, item.get("archive_status"))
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
        **{name: values.text(name, item.get(name)) for name in _PLAN_TEXTS},
        **{name: _time(reading, item, name) for name in ("due_at", "completed_at", "archived_at")},
    }
    # A role's own status says more than the four that a plan has here.
    is_own = written not in ("", "未开始", "进行中", "暂停", "已完成", _ARCHIVED)
    tags = [written[:80]] if is_own else []
    state = {"status": "archived" if archived else "active", "tags": tags}
    details = [
        f"{name.title()}: {text}" for name in _PLAN_DETAILS if (text := _flat(item.get(name)))
    ]
    own = {"plan": plan, "detail": "\n".join(details)}
    return _common_fields(role, "plan", file, item) | state | own


def _flat(value: Any) -> str:
    """Return a value, or the values of an object such as a project's name and path, as a line."""
    parts = value.values() if isinstance(value, dict) else [value]
    return ", ".join(str(part) for part in parts if part not in (None, ""))


def _step(
    reading: SourceReading, number: int, given: Any, current: str, plan_status: str
) -> Fields:
    step = {"title": given} if isinstance(given, str) else _with_normal_names(given)
    step_id = str(step.get("id") or f"s{number}")
    completed = _time(reading, step, "completed_at")
    status = _PLAN_STATUSES.get(values.key(step["status"])) if step.get("status") else None
    if status not in ("not_started", "in_progress", "done"):
        is_done = completed or plan_status == "done"
        status = "done" if is_done else "in_progress" if step_id == current else "not_started"
    approval = _with_normal_names(step.get("approval_request") or {})
    asked = [f"Approval {name.replace('_', ' ')}: {v}" for name, v in approval.items() if v]
    return {
        "id": step_id,
        "title": values.text("title", step.get("title")) or step_id,
        "status": status,
        "detail": "\n".join([values.text("detail", step.get("detail")), *asked]).strip(),
        "waiting_for": values.text("waitingFor", step.get("waiting_for")),
        "blocked_by": values.text("blockedBy", step.get("blocked_by")),
        "started_at": _time(reading, step, "started_at"),
        "completed_at": completed,
    }


def _level(value: Any) -> int | None:
    """Return an importance or urgency from 0, the highest, to 3. RabiRoute's 4 gives None."""
    return {"0": 0, "1": 1, "2": 2, "3": 3}.get(str(value).strip().removesuffix(".0"))


def _read_item(file: Path) -> Fields:
    if file.suffix.lower() == ".json":
        return _with_normal_names(parsing.read_json(file))
    header, body = parsing.split_page(parsing.read_page(file), loose=True)
    if not header and not body.strip():
        raise InvalidError("It is empty.")
    return header | {"content": body.strip() or header.get("content")}


def _with_normal_names(item: Any) -> Fields:
    if not isinstance(item, dict):
        raise InvalidError("It is not a JSON object. Check the file.")
    return {values.key(name): value for name, value in item.items()}


def _common_fields(role: str, kind: str, file: Path, item: Fields) -> Fields:
    """Return the card fields that memories, plans and skills have in common."""
    name = file.parent.name if file.name == "plan.json" else file.stem
    title = item.get("title") or title_and_body(str(item.get("content") or ""))[0] or name
    return {
        "id": str(item.get("id") or name),
        "kind": kind,
        "role": role,
        "summary": title,
        "focus": item.get("focus") or title,
        "keywords": item.get("keywords"),
        "created_at": item.get("created_at"),
        "updated_at": item.get("updated_at") or item.get("created_at") or parsing.changed_at(file),
        "viewed_at": item.get("viewed_at"),
        "recalled_at": item.get("recalled_at"),
    }


def _time(reading: SourceReading, item: Fields, name: str) -> datetime | None:
    value = item.get(name)
    return None if values.is_blank(value) else parse_time(name, value, reading.dates)
