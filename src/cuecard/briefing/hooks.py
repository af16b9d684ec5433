"""Briefs on the repository: its branch, recent commits, and open issues and pull requests."""

import time
from collections.abc import Mapping
from functools import lru_cache

from cuecard.context.policies import SectionName
from cuecard.context.sections import Block, Item, Section, SectionInput
from cuecard.context.text import quote_line
from cuecard.core import Capability
from cuecard.masking import excerpt
from cuecard.projects import git
from cuecard.projects.github import GitHub

_TITLES = {"issue": "Open issues", "pr": "Open pull requests"}
_TIME_AFTER_GH_S = 0.4


class BriefingCapability(Capability):
    def __init__(self, github: GitHub) -> None:
        self._github = github

    def sections(self) -> Mapping[SectionName, Section]:
        return {"commits": _commits, "github": self._open_work}

    def _open_work(self, inputs: SectionInput) -> Block | None:
        cue = inputs.cue
        if not cue.workspace.git_dir or not inputs.settings.briefing.github:
            return None
        wait_s = cue.deadline - time.monotonic() - _TIME_AFTER_GH_S
        items = []
        for kind, found in self._github.open_items(cue.workspace, wait_s).items():
            head = f"## {_TITLES[kind]}: {found.count}{'' if found.exact else ' or more'}"
            titles = [_forms(title) for title in found.newest]
            forms = ["\n".join([head, *(title[n] for title in titles)]) for n in range(2)]
            items.append(Item(forms, f"github:{kind}", f"{found.count} {found.newest[:1]}"))
        return Block("", inputs.unseen(items))


def _commits(inputs: SectionInput) -> Block | None:
    workspace = inputs.cue.workspace
    if not workspace.git_dir or not inputs.settings.briefing.git:
        return None
    work = git.recent_work(git.Checkout(workspace.root, workspace.git_dir, workspace.common_dir))
    if not work.branch:
        return None
    items = [Item(_forms(f"Branch: {work.branch}"), "git:branch", work.branch)]
    items += [Item(_forms(line), f"git:{line.partition(' ')[0]}") for line in work.commits]
    return Block("Branch and recent commits", inputs.unseen(items))


@lru_cache(maxsize=256)
def _forms(line: str) -> list[str]:
    masked = excerpt(line, 200)
    return [quote_line(masked, 200), quote_line(masked, 72)]
