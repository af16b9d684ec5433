"""The settings that have a control, and how each is shown. Their types come from the schema."""

from dataclasses import dataclass
from typing import Any, Literal, get_args, get_origin

from cuecard.console.view import Form
from cuecard.schema.settings import Settings

_SECTIONS = {
    "Recall": {
        "recall.sensitivity": ("Sensitivity", "How sure recall must be before it offers a card."),
        "recall.session_cap": (
            "Cards per session",
            "The most offered by similarity. Compaction resets it.",
        ),
        "recall.receipts": ("Receipts", "One line in the host when the agent is given a card."),
    },
    "Reactions": {
        "reactions.triggers": (
            "Triggers",
            "Text of these kinds that an agent writes goes to your model.",
        ),
        "reactions.cap": ("Cap", "The most reactions that triggers start in one session."),
    },
    "Capture": {
        "capture.enabled": ("Learn from sessions", "Fixes that worked, and your corrections."),
        "capture.notices": ("Notices", "One line in the host when something is learned."),
        "capture.stops": ("Stops", "Stops, once, a command that failed in its last sessions."),
    },
    "Briefing": {
        "briefing.learnings": ("Learnings", "The newest and weightiest cards."),
        "briefing.commands": ("Commands", "Those that work here, and those that keep failing."),
        "briefing.git": ("Commits", "The branch and its latest commits."),
        "briefing.github": ("Issues and pull requests", "Read with `gh`."),
        "briefing.molecule": ("Molecule entries", "Only where a project has them."),
    },
    "Privacy": {
        "activity.days": ("Days of activity", "How long excerpts are kept. 0 keeps none."),
        "trail.enabled": ("Trails", "Lets the next session pick up unfinished work."),
        "paused": ("Paused", "Nothing is recorded or delivered."),
    },
}
_PER_PROJECT = ("reactions.triggers",)


@dataclass(frozen=True, slots=True)
class Control:
    key: str
    label: str
    help: str
    kind: Literal["switch", "one", "many", "number"]
    options: tuple[str, ...]
    shown: list[str]
    """The value as a form sends it."""


def controls(values: dict[str, Any], everywhere: bool) -> dict[str, list[Control]]:
    return {
        title: [
            _control(key, *texts, values[key])
            for key, texts in section.items()
            if not (everywhere and key in _PER_PROJECT)
        ]
        for title, section in _SECTIONS.items()
    }


def changed(form: Form) -> dict[str, Any]:
    """Return only what the user touched, since saving the rest would pin it for the project."""
    changes: dict[str, Any] = {}
    for key in (key for section in _SECTIONS.values() for key in section):
        given, kind = form.getlist(key), _kind(key)[0]
        if f"was.{key}" in form and set(given) != set(form[f"was.{key}"].split()):
            changes[key] = {"switch": bool(given), "many": given}.get(kind, form.get(key, ""))
    return changes


def _control(key: str, label: str, help: str, value: Any) -> Control:
    kind, options = _kind(key)
    if kind == "switch":
        shown = ["on"] if value else []
    else:
        shown = list(value) if kind == "many" else [str(value).removesuffix(".0")]
    return Control(key, label, help, kind, options, shown)


def _kind(key: str) -> tuple[Literal["switch", "one", "many", "number"], tuple[str, ...]]:
    annotation: Any = Settings
    for name in key.split("."):
        annotation = annotation.model_fields[name].annotation
    if get_origin(annotation) is list:
        return "many", get_args(get_args(annotation)[0])
    if get_origin(annotation) is Literal:
        return "one", get_args(annotation)
    return "switch" if annotation is bool else "number", ()
