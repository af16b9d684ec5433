"""What a project says about its readers: its README, docs, issues, cards and added files."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from cuecard.cards.store import CardStore
from cuecard.masking import excerpt
from cuecard.projects.git import is_within
from cuecard.projects.github import FIRST_WAIT_S, GitHub
from cuecard.projects.programs import output_of
from cuecard.reactions.files import text_of
from cuecard.schema.cards import project_shelf
from cuecard.schema.projects import Workspace
from cuecard.settings import SettingsFile

CARD = "card:"
_README = re.compile(r"readme(\.(md|markdown|mdx|rst|txt|adoc))?", re.I)
_DOC = re.compile(
    r"(contributing|support|faq|(docs?|documentation)/.+)\.(md|mdx|rst|txt|adoc)", re.I
)
_README_CHARS, _DOC_CHARS, _ADDED_CHARS, _CARD_CHARS = 4000, 1000, 3000, 300
_DOCS, _CARDS = 6, 10
_GIT_TIMEOUT_S = 5


@dataclass(frozen=True)
class Evidence:
    cards: CardStore
    github: GitHub
    settings: SettingsFile

    def collect(self, workspace: Workspace, added: Sequence[str]) -> dict[str, str]:
        """Masked excerpts by label. Of the cards, only the project's own are read."""
        root = workspace.root
        found = {name: _start(os.path.join(root, name), _ADDED_CHARS) for name in added}
        names = sorted(_candidates(workspace), key=lambda name: (name.count("/"), name))
        readme = [(name, _README_CHARS) for name in names if _README.fullmatch(name)][:1]
        docs = [(name, _DOC_CHARS) for name in names if _DOC.fullmatch(name)][:_DOCS]
        for name, limit in readme + docs:
            # A link in a cloned repository must not get a file from elsewhere sent.
            path = os.path.realpath(os.path.join(root, name))
            if name not in found and is_within(path, root):
                found[name] = _start(path, limit)
        found["issues"] = "\n".join(self._issues(workspace))
        shelf = project_shelf(workspace.project)
        for card in self.cards.top_learnings(shelf, by_impact=True, limit=_CARDS):
            found[CARD + card.id] = excerpt(f"{card.summary}\n{card.detail}", _CARD_CHARS)
        return {label: text for label, text in found.items() if text}

    def may_be_sent(self, project: str, ids: Sequence[str]) -> bool:
        """False once one of the cards is purged, retired or moved to another scope."""
        cards = self.cards.get_many(ids).values()
        shelf = project_shelf(project)
        return sum(card.shelf == shelf and card.status == "active" for card in cards) == len(ids)

    def all_exist(self, ids: Sequence[str]) -> bool:
        return len(self.cards.revisions(ids)) == len(set(ids))

    def in_other_scopes(self, ids: Sequence[str]) -> set[str]:
        return {card.id for card in self.cards.get_many(ids).values() if card.scope != "project"}

    def _issues(self, workspace: Workspace) -> Sequence[str]:
        if not workspace.git_dir or not self.settings.get(workspace.project).briefing.github:
            return ()
        issues = self.github.open_items(workspace, FIRST_WAIT_S).get("issue")
        return issues.newest if issues else ()


def card_ids(labels: Sequence[str]) -> list[str]:
    return [label.removeprefix(CARD) for label in labels if label.startswith(CARD)]


def _start(path: str, limit: int) -> str:
    return excerpt(text_of(path, whole=False) or "", limit)


def _candidates(workspace: Workspace) -> Iterator[str]:
    """Paths from the root, without any that git ignores."""
    folders = ("doc", "docs", "documentation")
    if workspace.git_dir:
        command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--"]
        command += [":(glob)*", *(f":(icase){folder}/" for folder in folders)]
        yield from set((output_of(command, workspace.root, _GIT_TIMEOUT_S) or "").split("\0"))
        return
    for prefix in ("", *(f"{folder}/" for folder in folders)):
        try:
            yield from (prefix + name for name in os.listdir(os.path.join(workspace.root, prefix)))
        except OSError:
            continue
