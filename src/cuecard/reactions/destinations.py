"""Where text is sent, and the words that tell the user so."""

import ipaddress
import shutil
from urllib.parse import urlsplit

from cuecard.schema.reactions import HOST_PROGRAMS, ReactionSettings, Trigger

_DEFAULT_URLS = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}

_SENT_BY: dict[Trigger, str] = {
    "copy": "changed user-facing strings in templates, components and locale files",
    "docs": "changed paragraphs of the README and the docs",
    "errors": "new error messages in source files",
    "commit": "commit messages",
    "pr": "titles and descriptions of pull requests",
}


def base_url(settings: ReactionSettings) -> str:
    return (settings.base_url or _DEFAULT_URLS[settings.provider]).rstrip("/")


def needs_key(settings: ReactionSettings) -> bool:
    return settings.provider != "host" and base_url(settings) in _DEFAULT_URLS.values()


def key_owners(settings: ReactionSettings) -> list[str]:
    """The servers whose key may be sent, first the endpoint's own.

    A key never goes to another server, except to one on this machine, which may be a proxy.
    """
    url = base_url(settings)
    urls = [url, _DEFAULT_URLS[settings.provider]] if is_local(url) else [url]
    return [f"{parts.scheme}://{parts.netloc.lower()}" for parts in map(urlsplit, urls)]


def is_local(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def host_program(settings: ReactionSettings) -> str:
    return settings.host or next(filter(shutil.which, HOST_PROGRAMS), "")


def model_name(settings: ReactionSettings) -> str:
    if settings.provider == "host":
        return " ".join(filter(None, [host_program(settings), settings.model]))
    return settings.model


def disclosure(settings: ReactionSettings) -> str:
    if not settings.has_model:
        suggest = " Triggers only suggest `ask` to the agent (manual-suggest)."
        return (
            f"No model is set, so nothing is sent.{suggest if settings.triggers else ''}"
            " Choose one with `cuecard init --provider host` or `--model`."
        )
    if settings.provider == "host":
        receiver = f"the model provider that `{host_program(settings)}` is logged in to"
    else:
        receiver = f"{settings.model} at {base_url(settings)}"
    lines = [
        f"For audience reactions in this project, Cuecard sends to {receiver}:",
        "  - any text that you or an agent give to `ask`",
        "  - to build the readers: parts of the README and docs, issue titles, this project's"
        " cards and files that you add",
        *(f"  - by itself ({name}): {_SENT_BY[name]}" for name in settings.triggers),
    ]
    if settings.triggers:
        lines.append("  - with each of those, the start of your last prompt and the run's task")
        lines.append(f"Triggers ask at most {settings.cap} times a session.")
    return "\n".join([*lines, "Secrets are masked first. User-scope cards are never sent."])
