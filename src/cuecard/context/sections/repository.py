"""The state of the repository: its branch, recent commits, and open issues and pull requests."""

import time
from dataclasses import dataclass
from functools import lru_cache

from cuecard.context.blocks import Block, Gathering, Item
from cuecard.context.text import quote_line
from cuecard.masking import excerpt
from cuecard.projects import git
from cuecard.projects.github import GitHub

_TITLES = {"issue": "Open issues", "pr": "Open pull requests"}
_TIME_AFTER_GH_S = 0.4


def commits(gathering: Gathering) -> Block | None:
    workspace = gathering.cue.workspace
    if not workspace.git_dir or not gathering.settings.briefing.git:
        return None
    work = git.recent_work(git.Checkout(workspace.root, workspace.git_dir, workspace.common_dir))
    if not work.branch:
        return None
    items = [Item(_forms(f"Branch: {work.branch}"), "git:branch", work.branch)]
    items += [Item(_forms(line), f"git:{line.partition(' ')[0]}") for line in work.commits]
    return Block("Branch and recent commits", gathering.unseen(items))


@dataclass(frozen=True)
class OpenWork:
    github: GitHub

    def __call__(self, gathering: Gathering) -> Block | None:
        cue = gathering.cue
        if not cue.workspace.git_dir or not gathering.settings.briefing.github:
            return None
        wait_s = cue.deadline - time.monotonic() - _TIME_AFTER_GH_S
        items = []
        for kind, found in self.github.open_items(cue.workspace, wait_s).items():
            head = f"## {_TITLES[kind]}: {found.count}{'' if found.exact else ' or more'}"
            titles = [_forms(title) for title in found.newest]
            forms = ["\n".join([head, *(title[n] for title in titles)]) for n in range(2)]
            items.append(Item(forms, f"github:{kind}", f"{found.count} {found.newest[:1]}"))
        return Block("", gathering.unseen(items))


@lru_cache(maxsize=256)
def _forms(line: str) -> list[str]:
    masked = excerpt(line, 200)
    return [quote_line(masked, 200), quote_line(masked, 72)]
