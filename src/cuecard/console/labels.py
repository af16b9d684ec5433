"""What the pages call the fields of requests and cards, and refusals in those words."""

from cuecard.console.controls import SETTING_LABELS
from cuecard.refusals import reworded
from cuecard.schema.cards import MATCH_FIELDS

_FIELDS = {
    **{
        name: name.capitalize()
        for name in (
            *("summary", "detail", "type", "impact", "scope", "tags", "guard", "checks", "title"),
            *("focus", "keywords", "content", "persona", "id", "audience", "goal", "role", "file"),
        )
    },
    **{name: field.label for name, field in MATCH_FIELDS.items()},
    "expires_at": "Expires",
    "superseded_by": "Replaced by",
    "supersedes": "Replaces",
    "said": "You said",
    "accepted": "Your rule",
    "artifact": "Text",
    "versus": "Second text",
    "query": "Search",
    "q": "Search",
}
_OUTDATED_PAGE = "It has changed since this page showed it. Look at it again, and then decide."


def label_of(field: str) -> str:
    return _FIELDS.get(field) or field.replace("_", " ").capitalize()


def in_page_words(message: str) -> str:
    if message.startswith("revision: "):
        return _OUTDATED_PAGE
    return reworded(message, _FIELDS | SETTING_LABELS)
