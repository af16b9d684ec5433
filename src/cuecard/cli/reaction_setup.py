"""The part of `init` that chooses a model and triggers, for the current project only."""

import os
import re
import select
import shutil
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated, Any

import typer
from pydantic import ValidationError

from cuecard.cli.common import client, confirm
from cuecard.edge.home import Home
from cuecard.errors import InvalidError, invalid
from cuecard.hosts import HOSTS
from cuecard.schema.reactions import HOST_PROGRAMS, TRIGGERS, ReactionSettings
from cuecard.textfile import decode_part

_KEY = re.compile(r"[!-~]{1,4000}")
_DECIDE_WHAT_IS_SENT = (
    "reactions",
    *(f"reactions.{name}" for name in ("provider", "base_url", "model", "host", "triggers")),
)
_PROMISED_KEY_WAIT_S = 10
_PIPED_KEY_WAIT_S = 0.3


class ProviderName(StrEnum):
    openai = "openai"
    anthropic = "anthropic"
    host = "host"


Key = Annotated[
    str | None,
    typer.Argument(
        help="Only for audience reactions: a model's key, or - to be asked or to pipe it in."
    ),
]
Provider = Annotated[
    ProviderName | None, typer.Option(help="Who runs the model for audience reactions.")
]
Model = Annotated[str | None, typer.Option(help="The model for audience reactions.")]
BaseUrl = Annotated[str | None, typer.Option(help="Such as http://localhost:11434/v1.")]
Triggers = Annotated[
    list[str] | None,
    typer.Option(help=f"Ask by itself, in this project: {', '.join(TRIGGERS)}, or none."),
]
Cap = Annotated[int | None, typer.Option(min=0, help="Automatic reactions a session. Default: 5.")]


@dataclass(frozen=True)
class Choices:
    key: str | None = None
    provider: str | None = None
    model: str | None = None
    base_url: str | None = None
    triggers: Sequence[str] | None = None
    cap: int | None = None


def set_up_reactions(
    choices: Choices,
    hosts: Sequence[str],
    say: Callable[[str], object],
    *,
    dry_run: bool,
    yes: bool,
) -> None:
    """Say what will be sent and to whom, then store the choices. With none, do nothing."""
    if choices == Choices():
        return
    # Every command loads this module, and few need the model's libraries.
    from cuecard.reactions.models import disclosure, key_owners

    if choices.key in HOSTS:
        raise typer.BadParameter(f"That is a host. Use --host {choices.key}.", param_hint="KEY")
    changes = _changes(choices, hosts)
    key = _checked(_read_key() if choices.key == "-" else choices.key)
    if key and not choices.provider and key.startswith("sk-ant-"):
        changes["provider"] = "anthropic"
    settings = _settings(_current_settings() | changes)
    if settings.provider == "host":
        if key:
            raise InvalidError("The provider `host` uses that program's own login. Give no key.")
        changes["host"] = settings.host = _installed_host(settings)
        changes["host_folder"] = settings.host_folder = _account_folder(settings.host)
    elif not key and choices.provider and not dry_run:
        key = _checked(_offered_key(settings, yes))
    say(disclosure(settings))
    if dry_run:
        say("Dry run: no key, model or trigger was stored.")
        return
    if settings.has_model:
        confirm("Allow this?", yes)
    if key:
        place = client().save_key(settings.provider, key, base_url=settings.base_url)
        say(f"The key for {key_owners(settings)[0]} is kept in {place.kept_in}.")
    # Triggers come last, so that none fires for a model that is only half chosen.
    for name in sorted(changes, key="triggers".__eq__):
        client().config_set(f"reactions.{name}", getattr(settings, name), project=True)


def record_account(key: str, *, project: bool) -> None:
    """After `config set` chose a host as the model, store the account folder of this shell."""
    if key not in ("reactions", "reactions.provider", "reactions.host"):
        return
    from cuecard.reactions.models import host_program

    settings = _settings(_current_settings())
    program = host_program(settings) if settings.provider == "host" else ""
    if program and (folder := _account_folder(program)) != settings.host_folder:
        client().config_set("reactions.host_folder", folder, project=project)


def disclosure_after(key: str) -> str:
    """Return what `config set` has to tell the user after this setting changed, if anything."""
    if key not in _DECIDE_WHAT_IS_SENT:
        return ""
    from cuecard.reactions.models import disclosure

    settings = _settings(_current_settings())
    return disclosure(settings) if settings.has_model else ""


def _changes(choices: Choices, hosts: Sequence[str]) -> dict[str, Any]:
    changes = {n: v for n, v in vars(choices).items() if v is not None and n != "key"}
    if choices.triggers:
        names = [name.strip() for given in choices.triggers for name in given.split(",")]
        if unknown := [name for name in names if name not in (*TRIGGERS, "none")]:
            message = f"{unknown[0]!r} is not one of {', '.join(TRIGGERS)}, none."
            raise typer.BadParameter(message, param_hint="--trigger")
        changes["triggers"] = [name for name in dict.fromkeys(names) if name != "none"]
    if choices.provider == "host":
        # A model that was set for another provider means nothing to the host.
        named = [name for name in (choices.model, *hosts) if name in HOST_PROGRAMS]
        changes["model"] = "" if choices.model in HOST_PROGRAMS else choices.model or ""
        changes |= {"host": next(filter(shutil.which, named), named[0])} if named else {}
    return changes


def _current_settings() -> dict[str, Any]:
    """Return the reaction settings that apply now."""
    # Without a settings file no manager is started, so that a dry run leaves nothing behind.
    return client().config_get("reactions").value if os.path.exists(Home().settings) else {}


def _settings(values: dict[str, Any]) -> ReactionSettings:
    try:
        return ReactionSettings.model_validate(values)
    except ValidationError as error:
        raise invalid(error.errors()) from None


def _installed_host(settings: ReactionSettings) -> Any:
    from cuecard.reactions.models import host_program

    program = host_program(settings)
    if not program or not shutil.which(program):
        wanted = program or " or ".join(HOST_PROGRAMS)
        raise InvalidError(f"The provider `host` needs {wanted} on PATH. Install it and log in.")
    return program


def _account_folder(program: str) -> str:
    """Return the host's folder if this shell moves it. The manager does not see the variable."""
    return next(map(str, HOSTS[program].place(None, os.environ).folders.values()), "")


def _offered_key(settings: ReactionSettings, yes: bool) -> str | None:
    """Return a key that was piped in without `-`, or ask for one if the provider needs it."""
    from cuecard.reactions.models import needs_key

    if not sys.stdin.isatty():
        line = _piped_line(_PIPED_KEY_WAIT_S)
        # `yes | cuecard init` pipes no key.
        return line if len(line) >= 8 and _KEY.fullmatch(line) else None
    if yes or not needs_key(settings):
        return None
    question = f"Key for {settings.provider} (Enter keeps the stored one)"
    return str(typer.prompt(question, "", show_default=False, hide_input=True, err=True)) or None


def _read_key() -> str:
    if sys.stdin.isatty():
        return str(typer.prompt("Key", hide_input=True, err=True))
    return _piped_line(_PROMISED_KEY_WAIT_S)


def _piped_line(wait_s: float) -> str:
    """Read a line of standard input for at most `wait_s`: the pipe may stay open for good."""
    if sys.platform == "win32":
        return sys.stdin.readline().strip() if wait_s == _PROMISED_KEY_WAIT_S else ""
    data, give_up = b"", time.monotonic() + wait_s
    while b"\n" not in data and len(data) < 8000:
        if not select.select([sys.stdin], [], [], max(give_up - time.monotonic(), 0))[0]:
            break
        if not (chunk := os.read(sys.stdin.fileno(), 4096)):
            break
        data += chunk
    return decode_part(data).partition("\n")[0].strip()


def _checked(key: str | None) -> str | None:
    if key is not None and not _KEY.fullmatch(key.strip()):
        raise InvalidError(
            "The key is empty, or holds spaces or unusual characters. Copy it again."
        )
    return key and key.strip()
