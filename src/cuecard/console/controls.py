"""The settings that have a control, and how each is shown. Their types come from the schema."""

from dataclasses import dataclass
from typing import Any, Literal, get_args, get_origin

from cuecard.console.forms import Form
from cuecard.schema.manager import Setting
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
        "capture.enabled": (
            "Learn from sessions",
            "Fixes that worked, and your corrections. Guards need it too.",
        ),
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

SETTING_LABELS = {key: texts[0] for section in _SECTIONS.values() for key, texts in section.items()}


@dataclass(frozen=True, slots=True)
class Control:
    key: str
    label: str
    help: str
    kind: Literal["switch", "one", "many", "number"]
    options: tuple[str, ...]
    stored: list[str]
    """The value as a form sends it."""
    shown: list[str]
    """The same, or what the user entered in a form that was refused."""
    overridden: bool


def controls(settings: list[Setting], everywhere: bool, form: Form) -> dict[str, list[Control]]:
    by_key = {setting.key: setting for setting in settings}
    return {
        title: [
            _control(by_key[key], *texts, form)
            for key, texts in section.items()
            if not (everywhere and key in _PER_PROJECT)
        ]
        for title, section in _SECTIONS.items()
    }


def changed(form: Form) -> dict[str, Any]:
    """Return only what the user touched, since saving the rest would pin it for the project."""
    changes: dict[str, Any] = {}
    for key in SETTING_LABELS:
        given, kind = form.getlist(key), _kind(key)[0]
        if f"was.{key}" in form and set(given) != set(form[f"was.{key}"].split()):
            changes[key] = {"switch": bool(given), "many": given}.get(kind, form.get(key, ""))
    return changes


def _control(setting: Setting, label: str, help: str, form: Form) -> Control:
    key, value = setting.key, setting.value
    kind, options = _kind(key)
    if kind == "switch":
        stored = ["on"] if value else []
    else:
        stored = list(value) if kind == "many" else [str(value).removesuffix(".0")]
    shown = form.getlist(key) if key in changed(form) else stored
    return Control(key, label, help, kind, options, stored, shown, setting.overridden)


def _kind(key: str) -> tuple[Literal["switch", "one", "many", "number"], tuple[str, ...]]:
    annotation: Any = Settings
    for name in key.split("."):
        annotation = annotation.model_fields[name].annotation
    if get_origin(annotation) is list:
        return "many", get_args(get_args(annotation)[0])
    if get_origin(annotation) is Literal:
        return "one", get_args(annotation)
    return "switch" if annotation is bool else "number", ()
