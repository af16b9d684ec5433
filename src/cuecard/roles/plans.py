"""Applies a change to a plan. What follows from the steps is filled in, and times are stamped."""

from datetime import datetime
from itertools import count
from typing import Any

from cuecard.roles.validation import refusal
from cuecard.schema.knowledge import Plan, PlanFields, PlanStatus, Step, StepFields


def new_plan(title: str, fields: PlanFields, now: datetime) -> Plan:
    """Return a new plan. If it is given no steps, its title becomes the only one."""
    if fields.steps is None:
        status = "in_progress" if fields.status == "paused" else fields.status or "not_started"
        only = StepFields(title=title, status=status)
        fields = fields.model_copy(update={"steps": [only]})
    return changed_plan(Plan(), fields, now)


def changed_plan(plan: Plan, fields: PlanFields, now: datetime) -> Plan:
    given: dict[str, Any] = {
        name: value.strip() if isinstance(value, str) else value
        for name, value in fields
        if value is not None and name not in ("steps", "step_status")
    }
    steps = plan.steps if fields.steps is None else _replaced(plan.steps, fields.steps)
    moves = fields.step_status or {}
    if unknown := moves.keys() - {step.id for step in steps}:
        raise refusal("step_status", f"the plan has no step {min(unknown)[:80]!r}")
    steps = [step.model_copy(update={"status": moves.get(step.id, step.status)}) for step in steps]
    if _carries_on(plan, fields) and all(step.status != "in_progress" for step in steps):
        steps = _with_next_begun(steps)
    if steps != plan.steps or fields.status:
        status = fields.status or _status_of(steps, plan.status)
        current = next((step.id for step in steps if step.status == "in_progress"), None)
        completed_at = (plan.completed_at or now) if status == "done" else None
        given = {"status": status, "current_step_id": current, "completed_at": completed_at} | given
    return plan.model_copy(update=given | {"steps": [_stamped(step, now) for step in steps]})


def with_progress(plan: Plan, changed: Plan) -> Plan | None:
    """Return `plan` as far on as `changed`, in its own words. None if their steps differ."""
    if [step.id for step in plan.steps] != [step.id for step in changed.steps]:
        return None
    steps = [
        step.model_copy(update=new.model_dump(include={"status", "started_at", "completed_at"}))
        for step, new in zip(plan.steps, changed.steps, strict=True)
    ]
    state = changed.model_dump(include={"status", "current_step_id", "completed_at"})
    return plan.model_copy(update=state | {"steps": steps})


def _replaced(before: list[Step], steps: list[StepFields]) -> list[Step]:
    """Return the new steps.

    One that keeps its id, or has none and keeps its title, keeps its times.
    """
    known = {step.id: step for step in before}
    named = {step.id for step in steps}
    by_title = {step.title: step.id for step in before if step.id not in named}
    free = (f"s{n}" for n in count(1) if f"s{n}" not in named and f"s{n}" not in known)
    replaced = []
    for step in steps:
        title = step.title.strip()
        step_id = step.id or by_title.pop(title, None) or next(free)
        earlier = known.get(step_id) or Step(id=step_id, title=title)
        given = step.model_dump(exclude_unset=True) | {"id": step_id, "title": title}
        replaced.append(earlier.model_copy(update=given))
    return replaced


def _carries_on(plan: Plan, fields: PlanFields) -> bool:
    """Return True if an edit wants a step in progress, and leaves it open which."""
    if fields.step_status:
        return "done" in fields.step_status.values()
    is_stated = any("status" in step.model_fields_set for step in fields.steps or [])
    is_under_way = (fields.status or plan.status) in ("in_progress", "paused")
    return bool(plan.steps) and is_under_way and not is_stated


def _with_next_begun(steps: list[Step]) -> list[Step]:
    first = next((step for step in steps if step.status == "not_started"), None)
    return [s.model_copy(update={"status": "in_progress"}) if s is first else s for s in steps]


def _status_of(steps: list[Step], before: PlanStatus) -> PlanStatus:
    statuses = {step.status for step in steps}
    if statuses == {"done"}:
        return "done"
    if "in_progress" in statuses:
        return "paused" if before == "paused" else "in_progress"
    return "not_started" if before == "done" or "done" not in statuses else before


def _stamped(step: Step, now: datetime) -> Step:
    started_at = None if step.status == "not_started" else step.started_at or now
    completed_at = (step.completed_at or now) if step.status == "done" else None
    return step.model_copy(update={"started_at": started_at, "completed_at": completed_at})
