"""Ties cards to the subfolders of a large repository, such as a monorepo's packages."""

import os
import posixpath
import re
from typing import Any, Literal

from cuecard.cards.globs import Glob, split_exclusions
from cuecard.cards.store import CardStore
from cuecard.files import is_inside
from cuecard.schema.cards import Card, project_shelf
from cuecard.schema.projects import Workspace

_NEWEST = 1000
_MOST_FOUND = 200
_CITED_FOLDER = re.compile(r"(?<![\w./:~-])(?:\./)?((?:[\w@-][\w.@-]{0,60}/){1,8})")
_ACTIVE = "shelf = :shelf AND status = 'active' AND kind = 'learning'"
_CANDIDATES = f"""
    SELECT id FROM (
        SELECT id, updated_at FROM cards INDEXED BY cards_with_matches
        WHERE {_ACTIVE} AND has_matches AND instr(body, :top)
        UNION SELECT id, updated_at FROM (
            SELECT id, updated_at, body FROM cards WHERE {_ACTIVE}
            ORDER BY updated_at DESC LIMIT {_NEWEST}
        ) WHERE instr(body, :top || '/')
        UNION SELECT id, updated_at FROM card_folders CROSS JOIN cards ON id = card
        WHERE folder >= :top AND folder < :top || '0' AND {_ACTIVE}
    ) ORDER BY updated_at DESC LIMIT {_MOST_FOUND}
"""


def subfolder_of(workspace: Workspace) -> str:
    """Return the path from the root to the working folder, with `/`, or "" if not below it."""
    if not is_inside(workspace.cwd, workspace.root):
        return ""
    return workspace.cwd.removeprefix(workspace.root).strip(os.sep).replace(os.sep, "/")


def note_folder(cards: CardStore, card: Card, workspace: Workspace) -> None:
    """Remember the subfolder in which a project's card was saved."""
    if card.project == workspace.project and (folder := subfolder_of(workspace)):
        sql = "INSERT OR IGNORE INTO card_folders VALUES (?, ?)"
        cards.database.execute(sql, (card.id, folder))


def cards_about(cards: CardStore, workspace: Workspace) -> list[Card]:
    """Return the learnings about the working folder, by impact. There are none at the root."""
    here = subfolder_of(workspace)
    if not here:
        return []
    # `packages/web` is no concern of `packages/api`, so it must not use up the limit.
    parts, found = here.split("/"), dict[str, Card]()
    for depth in range(min(len(parts), 2), 0, -1):
        values = {"shelf": project_shelf(workspace.project), "top": "/".join(parts[:depth])}
        found |= cards.get_many(row[0] for row in cards.database.rows(_CANDIDATES, values))
    about = [card for card in found.values() if place_of(cards, card, workspace) == "here"]
    return sorted(about, key=lambda card: (card.impact, card.updated_at), reverse=True)


def place_of(
    cards: CardStore, card: Card, workspace: Workspace
) -> Literal["here", "anywhere", "elsewhere"]:
    """Return whether a card is about the working folder, about another one, or about none."""
    here = subfolder_of(workspace)
    if not here or card.project != workspace.project:
        return "anywhere"
    folders = _folders_of(cards, card, workspace.root)
    if any(f"{here}/".startswith(f"{each}/") or each.startswith(f"{here}/") for each in folders):
        return "here"
    return "elsewhere" if folders else "anywhere"


def with_globs_from_root(fields: dict[str, Any], workspace: Workspace) -> dict[str, Any]:
    """Return a card's new fields, with each glob as one from the worktree's root."""

    def rooted(globs: list[str]) -> list[str]:
        return [_from_root(glob, workspace) for glob in globs]

    changed = {}
    if fields.get("on_file"):
        changed["on_file"] = rooted(fields["on_file"])
    if fields.get("on_edit"):
        changed["on_edit"] = [
            edit.model_copy(update={"files": rooted(edit.files)}) for edit in fields["on_edit"]
        ]
    return fields | changed


def _from_root(pattern: str, workspace: Workspace) -> str:
    """Return a glob that was typed in a subfolder as one from the root, if it was meant so.

    It was if it starts with `./` or `../`, or if more of its path exists there than at the root.
    """
    if pattern.startswith("!"):
        return "!" + _from_root(pattern.lstrip("!"), workspace)
    here, glob = subfolder_of(workspace), Glob(pattern)
    if not here or not glob.is_anchored or glob.is_absolute or "\0" in pattern:
        return pattern
    is_relative = pattern.startswith(("./", "../"))
    if is_relative or _existing(workspace.cwd, glob) > _existing(workspace.root, glob):
        return posixpath.normpath(f"{here}/{glob.text}")
    return pattern


def _existing(base: str, glob: Glob) -> int:
    """Return how many of the glob's first segments exist below `base`."""
    for count in range(len(glob.segments)):
        if not os.path.exists(os.path.join(base, *glob.segments[: count + 1])):
            return count
    return len(glob.segments)


def _folders_of(cards: CardStore, card: Card, root: str) -> list[str]:
    """Return the folders of its globs, or else those that it cites, or else where it was saved."""
    patterns = [*card.on_file, *(text for edit in card.on_edit for text in edit.files)]
    globs = [glob for glob in map(Glob, split_exclusions(patterns)[0]) if not glob.is_absolute]
    fixed = [
        glob.text if glob.is_literal and _is_folder(root, glob.text) else glob.folder
        for glob in globs
    ]
    if folders := list(filter(None, fixed)):
        return folders
    cited = (path.rstrip("/") for path in _CITED_FOLDER.findall(card.summary)[:8])
    if folders := [path for path in cited if _is_folder(root, path)]:
        return folders
    saved_in = cards.database.value("SELECT folder FROM card_folders WHERE card = ?", (card.id,))
    return [saved_in] if saved_in else []


def _is_folder(root: str, path: str) -> bool:
    return os.path.isdir(os.path.join(root, path))
