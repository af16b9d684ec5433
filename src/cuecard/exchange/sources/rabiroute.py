"""RabiRoute's role folders: personas, skills, memories, their consolidations, and plans."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from cuecard.exchange import frontmatter, values
from cuecard.exchange.files import each_file, files_in, folders_in
from cuecard.exchange.found import Fields, Found, FoundCard, FoundRecord, Note, Reading
from cuecard.exchange.sources import rabiroute_plans
from cuecard.exchange.sources.rabiroute_items import common, fields_of, time_of
from cuecard.roles.folder import PERSONA_FILE
from cuecard.roles.names import composed
from cuecard.roles.skill_text import parse_skill

_LEFT_BEHIND = {
    "growth.md": "Add what still matters to the persona, or as a skill.",
    "skills.md": "Add what still matters to the persona, or as a skill.",
    "personaConfig.json": "A role's limits are the setting `roles.overrides`.",
}


def recognises(path: Path) -> bool:
    return bool(_role_folders(path))


def read(reading: Reading) -> Iterator[Found]:
    for folder in _role_folders(reading.path):
        role = composed(folder.name)
        yield from each_file(reading, [folder / PERSONA_FILE], partial(_persona, role))
        yield from each_file(reading, files_in(folder / "skills", ".md"), partial(_skill, role))
        for tier in ("recent", "consolidated"):
            place = folder / "memory" / tier
            # Of two files with one id, the Markdown one counts.
            files = [*files_in(place, ".md"), *files_in(place, ".json")]
            yield from each_file(reading, files, partial(_memory, role, tier, set()))
        work = files_in(folder / "memory/consolidation-runs", ".json")
        yield from each_file(reading, work, partial(_consolidation, role))
        yield from rabiroute_plans.read(reading, role, folder / "plans")
        for name, advice in _LEFT_BEHIND.items():
            if (folder / name).is_file():
                yield Note(reading.place(folder / name), f"{name} is not imported. {advice}")


def _role_folders(path: Path) -> list[Path]:
    if path.name == PERSONA_FILE:
        return [path.parent]
    if (path / PERSONA_FILE).is_file():
        return [path]
    for place in (path, path / "roles", path / "data/roles"):
        if found := [folder for folder in folders_in(place) if (folder / PERSONA_FILE).is_file()]:
            return found
    return []


def _persona(role: str, reading: Reading, file: Path) -> Iterator[Found]:
    fields = {"id": role, "persona": frontmatter.text_of(file)}
    yield FoundRecord(
        reading.place(file), "role", fields | {"updated_at": frontmatter.changed_at(file)}
    )


def _skill(role: str, reading: Reading, file: Path) -> Iterator[Found]:
    text = frontmatter.text_of(file)
    skill, header = parse_skill(text, file.stem), frontmatter.split(text, loose=True)[0]
    fields = common(role, "skill", file, header) | {
        "summary": skill.title,
        "focus": skill.focus,
        "keywords": skill.keywords,
        "detail": skill.content,
        "status": skill.status,
    }
    yield FoundCard(reading.place(file), fields, reading.source(file))


def _memory(role: str, tier: str, ids: set[str], reading: Reading, file: Path) -> Iterator[Found]:
    if file.name == "index.json":
        return
    item = fields_of(file)
    fields = common(role, "memory", file, item)
    if fields["id"] in ids:
        return
    ids.add(fields["id"])
    summed_up = time_of(reading, item, "consolidated_at") if tier == "recent" else None
    fields |= {"detail": item.get("content"), "status": "archived" if summed_up else "active"}
    fields["memory"] = {
        "tier": tier,
        "inputs": _ids(item, "input_memory_ids"),
        "consolidation": item.get("consolidation_run_id") or None,
        "consolidated_at": summed_up,
    }
    yield FoundCard(reading.place(file), fields, reading.source(file))


def _consolidation(role: str, reading: Reading, file: Path) -> Iterator[Found]:
    item = fields_of(file)
    completed = time_of(reading, item, "completed_at")
    outputs = _ids(item, "output_memory_ids") or _ids(item, "written_memory_ids")
    is_done = completed or outputs or item.get("status") == "completed"
    trigger = item.get("trigger") or item.get("trigger_source") or "auto"
    requested = time_of(reading, item, "requested_at") or completed
    fields = {
        "id": item.get("id") or file.stem,
        "role": role,
        "status": "completed" if is_done else "requested",
        "trigger": "auto" if trigger == "auto" else "manual",
        "inputs": _ids(item, "input_memory_ids"),
        "outputs": outputs,
        "requested_at": requested or frontmatter.changed_at(file),
        "completed_at": completed,
    }
    yield FoundRecord(reading.place(file), "consolidation", fields)


def _ids(item: Fields, name: str) -> list[str]:
    return values.labels(name, item.get(name))
