"""Starts and ends the sharing of cards through a folder."""

import os
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

from cuecard.cards.authoring import is_unshared
from cuecard.context.text import title
from cuecard.core import Call, operation
from cuecard.errors import ConflictError, InvalidError
from cuecard.files import is_inside, remove, write_atomically
from cuecard.schema.cards import USER_SHELF, Card, Similar, project_shelf
from cuecard.schema.exchange import Remark
from cuecard.schema.sharing import Shared, ShareFolder, ShareScope
from cuecard.sharing.folder import Folder
from cuecard.sharing.hooks import SharingCapability
from cuecard.sharing.listing import README, card_files
from cuecard.sharing.offer import DEFAULT_FOLDER, POINTER, holds_cards, usual_folder
from cuecard.sharing.service import Sharing

_NEVER = 1e18
_NAMED_GUARDS = 5
_README = """# Shared cards

Each Markdown file here is one card for Cuecard: a rule or a note that coding agents get when it
applies. Run `cuecard share` once to use them.

Edit the files by hand or with `cuecard edit`. A new file needs only a heading. To end a rule, set
`status: retired` or delete its file.

A file with a `said:` line holds a person's own sentence, which is the rule, and an agent's wording
of it. Delete that line to make the wording the rule.
"""


@operation("POST", "/v1/share")
def share(call: Call, request: ShareFolder) -> Shared:
    """Keep a folder and the store in step from now on, and bring the folder fully up to date."""
    call.require_user("share cards, or agree to a repository's")
    service, shelf = _service(call), _shelf(call, request.scope)
    path = _folder(call, request)
    try:
        if request.dry_run:
            return _preview(service, service.open(shelf, path), request.scope)
        return service.run(lambda: _start(call, request.scope, path))
    except OSError as error:
        raise InvalidError(f"Cannot use {path}: {error.strerror}. Name another folder.") from None


@operation("DELETE", "/v1/share")
def stop_sharing(call: Call, scope: ShareScope = "project") -> Shared:
    """Stop keeping the folder in step. Its files and the stored cards stay."""
    call.require_user("stop sharing cards")
    service, shelf, folder = _service(call), _shelf(call, scope), _current(call, scope)

    def stop() -> None:
        service.shelves.remove(shelf)
        if scope == "project":
            service.shelves.put_off_offer(call.workspace.project, _NEVER)
        service.reload()

    service.run(stop)
    return Shared(folder=folder, scope=scope)


def _start(call: Call, scope: ShareScope, path: str) -> Shared:
    from cuecard.sharing.cardtext import only_repeats_its_page
    from cuecard.sharing.outgoing import make_due, may_be_shared

    service, shelf, cards = _service(call), _shelf(call, scope), call.core.cards
    project = call.workspace.project if scope == "project" else None
    root, was_shared = call.workspace.root, path == _current(call, scope)
    is_in_repository = project is not None and is_inside(path, root)
    stored = Path(path).relative_to(root).as_posix() if is_in_repository else path
    is_new = not holds_cards(path)
    os.makedirs(path, 0o777 if project else 0o700, exist_ok=True)
    if is_new and not os.path.lexists(os.path.join(path, README)):
        write_atomically(os.path.join(path, README), _README.encode(), None, follow_link=False)
    if is_in_repository:
        _point_to(root, stored)
    service.shelves.add(shelf, project, stored, cards.last_change)
    service.reload()

    def all_due(folder: Folder) -> None:
        # On joining, what team sync brought is left to its authors, who commit it.
        shared = [card for card in cards.active(shelf) if may_be_shared(card, shelf)]
        is_all = is_new or was_shared
        make_due(folder.state, [card for card in shared if is_all or card.origin != "teammate"])

    copy = next(copy for copy in service.copies(call.workspace) if copy.shelf == shelf)
    folder = service.exchange(copy, all_due)
    news = folder.state.news()
    folder.state.add_news(Counter({name: -count for name, count in news.items()}))
    files = [file for file in folder.files.values() if not file.absence]
    active, in_files = list(cards.active(shelf)), {file.card for file in files}
    shared = [card for card in active if card.id in in_files]
    # The card of working commands is this machine's own, and `review` does not offer it.
    unshared = [card for card in active if is_unshared(card) and (card.on_error or not card.fix)]
    return Shared(
        **_guards_among(shared),
        quoting=[c.id for c in shared if c.said and not c.is_rule and c.origin != "teammate"],
        in_pages=sum(only_repeats_its_page(card) for card in active if card.id not in in_files),
        kept_back=cards.count([shelf], status="draft") + len(unshared),
        folder=path,
        scope=scope,
        on=True,
        files=len(files),
        written=folder.counts["written"],
        taken=news["new"] + news["edited"] + news["retired"],
        conflicts=news["conflicts"],
        skipped=[Remark(where=file.name, reason=file.problem) for file in files if file.problem],
    )


def _preview(service: Sharing, folder: Folder, scope: ShareScope) -> Shared:
    from cuecard.sharing.incoming import read_file

    names, found = [name for name, _ in card_files(folder.path)], []
    for name in names:
        with suppress(InvalidError):
            sides = [side.card for side in read_file(folder, name)[1]]
            found.append(max(sides, key=lambda card: card.guard))
    is_on = folder.shelf in service.folders and bool(folder.files)
    return Shared(
        folder=folder.path, scope=scope, on=is_on, files=len(names), **_guards_among(found)
    )


def _guards_among(cards: list[Card]) -> dict[str, Any]:
    guards = [card for card in cards if card.guard and card.status == "active"]
    named = [Similar(id=card.id, summary=title(card)[:200]) for card in guards[:_NAMED_GUARDS]]
    return {"guards": len(guards), "first_guards": named}


def _point_to(root: str, folder: str) -> None:
    """Leave word for other clones if the cards are not in the default folder."""
    default = os.path.join(root, DEFAULT_FOLDER)
    if usual_folder(root) == os.path.normpath(os.path.join(root, folder)) or os.path.islink(
        default
    ):
        return
    if folder == DEFAULT_FOLDER:
        remove(os.path.join(default, POINTER))
        return
    os.makedirs(default, exist_ok=True)
    write_atomically(
        os.path.join(default, POINTER), f"{folder}\n".encode(), None, follow_link=False
    )


def _folder(call: Call, request: ShareFolder) -> str:
    root, home = call.workspace.root, os.path.realpath(Path.home())
    if request.folder is not None:
        if not os.path.isabs(request.folder) or "\0" in request.folder:
            raise InvalidError("folder: give the absolute path of a folder.")
        path = os.path.realpath(request.folder)
    elif request.scope == "user":
        path = _current(call, "user") or os.path.realpath(os.path.join(home, DEFAULT_FOLDER))
    else:
        path = _current(call, "project") or usual_folder(root)
    if os.path.realpath(path) != path:
        raise InvalidError(f"{path} is a link. To share the folder behind it, name that folder.")
    if os.path.exists(path) and not os.path.isdir(path):
        raise ConflictError(f"{path} is a file, but cards need a folder. Name another.")
    if is_inside(root, path) or is_inside(home, path):
        raise InvalidError(f"Every Markdown file in {path} would be a card. Name a subfolder.")
    service, shelf = _service(call), _shelf(call, request.scope)
    for other, folder in service.folders.items():
        is_near = os.path.isabs(folder) or other == project_shelf(call.workspace.project)
        taken = os.path.normpath(os.path.join(root, folder))
        if other != shelf and is_near and (is_inside(path, taken) or is_inside(taken, path)):
            raise ConflictError(f"{taken} holds other cards already. Name a folder apart from it.")
    return path


def _current(call: Call, scope: ShareScope) -> str | None:
    folder = _service(call).folders.get(_shelf(call, scope))
    return folder and os.path.normpath(os.path.join(call.workspace.root, folder))


def _shelf(call: Call, scope: ShareScope) -> str:
    return USER_SHELF if scope == "user" else project_shelf(call.workspace.project)


def _service(call: Call) -> Sharing:
    return call.core.capability(SharingCapability).service
