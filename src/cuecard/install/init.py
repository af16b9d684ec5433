"""`init`: adds our hooks and MCP server to the hosts' settings, and fetches the model."""

import json
from collections.abc import Sequence

from cuecard.edge.home import Home
from cuecard.errors import CuecardError
from cuecard.hosts import HOSTS, SERVER
from cuecard.hosts.commands import Choices, server_words, spelled_out
from cuecard.hosts.host import Place
from cuecard.hosts.settings.jsontext import Footprint
from cuecard.hosts.settings.targets import Target, server_values
from cuecard.hosts.settings.userfile import UserFile
from cuecard.install.places import Receipt
from cuecard.recall.model_files import download_model
from cuecard.schema.install import Installation, WiredHost
from cuecard.settings import SettingsFile

RULES_SNIPPET = (
    "At the start of a task, and after your context is compacted, call Cuecard's session_start. "
    "Call learn when you find something that the next session should know. "
    "Before you finish text that people will read, call ask."
)


def install(
    home: Home,
    places: Sequence[Place],
    *,
    approve: bool | None = None,
    compat: Sequence[str] | None = None,
    dry_run: bool = False,
) -> Installation:
    """Add our entries in each place. One with a file that cannot be edited is only reported."""
    receipt, choices = Receipt.load(home), Choices(approve, compat, renew=True)
    wired, errors = [], []
    for place in places:
        try:
            wired.append(_install_in(home, place, receipt, choices, dry_run))
        except CuecardError as error:
            errors.append(str(error))
    return Installation(
        hosts=wired,
        dry_run=dry_run,
        errors=list(dict.fromkeys(errors)),
    )


def offers_approval(home: Home, places: Sequence[Place]) -> bool:
    """Return True if some host can pre-approve our tools and has not done so."""

    def approval_differs(place: Place) -> bool:
        host = HOSTS[place.host]
        pairs = zip(
            host.targets(place, home), host.targets(place, home, Choices(approve=True)), strict=True
        )
        for plain, approving in pairs:
            text = plain.add(UserFile(plain.path).text, Footprint())
            if approving.add(text, Footprint()) != text:
                return True
        return False

    try:
        return any(map(approval_differs, places))
    except CuecardError:
        # `install` reports the file.
        return False


def privacy_notice(home: Home) -> str:
    days = SettingsFile(home.settings).get().activity.days
    excerpts = (
        f"For {days:g} days it also keeps short excerpts of prompts, commands, errors and answers,"
        "\nand the names of edited files."
        if days
        else "It keeps no excerpts of your sessions."
    )
    return (
        f"Cuecard stores cards on this machine, in {home.root}.\n{excerpts} Secrets are masked."
        " Nothing is shared unless you opt in.\n`cuecard pause` stops recording in a project."
    )


def fetch_model(home: Home, *, progress: bool) -> list[str]:
    """Download the embedding model, and return any failure as a remark: recall works without it."""
    try:
        download_model(home, SettingsFile(home.settings).get().recall.model, progress)
    except CuecardError as error:
        return [str(error)]
    return []


def _install_in(
    home: Home, place: Place, receipt: Receipt, choices: Choices, dry_run: bool
) -> WiredHost:
    host = HOSTS[place.host]
    wanted, commands = host.targets(place, home, choices), host.command_files(place)
    changes, steps = _changes(wanted, receipt), _user_steps(place, home, choices)
    try:
        changes += _changes(commands, receipt)
    except CuecardError as error:
        commands = []
        steps.append(f"Its commands were left out. {error}")
    if wanted and not dry_run:
        for file, _, footprint in changes:
            receipt.files[str(file.real)] = footprint
            receipt.folders |= {str(folder) for folder in file.missing_folders()}
        if changes or place not in receipt.places:
            receipt.places = [*(known for known in receipt.places if known != place), place]
            # First, so that an interrupted run can still be undone.
            receipt.save(home)
        for file, text, _ in changes:
            file.replace(text, 0o644 if place.project else 0o600)
    return WiredHost(
        name=host.name,
        title=host.title,
        mode="auto" if host.hooks else "manual-suggest",
        files=[str(target.path) for target in wanted],
        changed=[str(file.path) for file, _, _ in changes],
        steps=steps,
        commands=host.commands.all_typed() if host.commands and commands else [],
        command_files=[str(target.path) for target in commands],
    )


def _changes(targets: Sequence[Target], receipt: Receipt) -> list[tuple[UserFile, str, Footprint]]:
    """Return each file that has to change, with its new text and what that takes."""
    changes = []
    for target in targets:
        file = UserFile(target.path)
        footprint = receipt.files.get(str(file.real)) if file.exists else None
        footprint = (footprint or Footprint(created=not file.exists)).model_copy(deep=True)
        if (text := target.add(file.text, footprint)) != file.text:
            file.check_writable()
            changes.append((file, text, footprint))
    return changes


def _user_steps(place: Place, home: Home, choices: Choices) -> list[str]:
    """Return what is left for the user to do in this host."""
    host = HOSTS[place.host]
    program, *arguments = spelled_out(server_words(home))
    command = server_values({"command": program, "args": arguments}, None, choices)
    server = json.dumps({"mcpServers": {SERVER: command}}, ensure_ascii=False)
    steps = [step.replace("{server}", server) for step in host.steps]
    if place.project:
        steps += host.project_steps
    if not host.hooks:
        steps.append(f"It has no hooks, so add this to its instructions: {RULES_SNIPPET}")
    return steps
