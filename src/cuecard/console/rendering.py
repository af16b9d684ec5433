"""Templates. Every value is escaped, and a missing one is an error."""

import re
import secrets
from datetime import datetime
from functools import cache
from itertools import cycle
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape
from starlette.responses import HTMLResponse

from cuecard.clock import age
from cuecard.console.labels import label_of
from cuecard.edge import __version__
from cuecard.hosts import HOSTS
from cuecard.schema.cards import MATCH_FIELDS
from cuecard.text import counted

# Stars next to a letter or a slash are part of a glob or of code.
_MARKED = re.compile(r"`([^`\n]+)`|(?<![\w*/])\*\*([\w`][^*\n]*)(?<![\s/])\*\*(?![\w*/])")


def render(template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    page = _templates().get_template(template).render(values)
    return HTMLResponse(page.encode(errors="replace"), status)


def _prose(text: str) -> Markup:
    """Return the text with its `code spans` and **bold** marked, and nothing else interpreted."""
    forms = cycle([escape, Markup("<code>{}</code>").format, _bold])
    parts = zip(forms, _MARKED.split(text), strict=False)
    return Markup().join(form(part) for form, part in parts if part)


def _bold(text: str) -> Markup:
    return Markup("<strong>{}</strong>").format(_prose(text))


def _moment(then: datetime, now: datetime) -> Markup:
    local = then.astimezone()
    exact = f"{local:%Y-%m-%d %H:%M:%S %Z}"
    shown = age(then, now) if (then - now).total_seconds() < 60 else f"{local:%Y-%m-%d}"
    return Markup('<time datetime="{}" title="{}">{}</time>').format(then.isoformat(), exact, shown)


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("cuecard.console"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.globals["version"] = __version__
    templates.globals["match_fields"] = MATCH_FIELDS
    templates.globals["nonce"] = secrets.token_hex
    templates.tests["card_source"] = lambda name: name.startswith("card:")
    templates.filters.update(
        prose=_prose,
        moment=_moment,
        counted=counted,
        label=label_of,
        number="{:,}".format,
        words=lambda name: name.replace("_", " "),
        host=lambda name: HOSTS[name].title if name in HOSTS else name or "MCP or CLI",
    )
    return templates
