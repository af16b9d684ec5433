"""Reads a checkout. Common questions are answered from files, because git takes milliseconds."""

import math
import os
import re
import threading
from collections.abc import Iterator
from dataclasses import dataclass

from cachetools import TLRUCache, cached

from cuecard.files import file_stamp, is_inside
from cuecard.masking import mask_repeated
from cuecard.projects.programs import output_of
from cuecard.schema.projects import Workspace

_TIMEOUT_S = 1.5
_RETRY_AFTER_S = 60
_REMEMBERED_CHECKOUTS = 64
_CONFIG_BYTES = 1 << 20
_BARE = re.compile(r"^\s*bare\s*=\s*true", re.M | re.I)
_SUBMODULE = re.compile(r'^\s*path\s*=\s*"?(.+?)/?"?\s*$', re.M)
_OTHER_SYSTEMS = (".hg", ".jj", ".sl", ".svn", ".bzr", ".pijul", "_darcs", ".fslckout", "_FOSSIL_")
_REMOTE = re.compile(r'^\s*\[remote "([^"]+)"\][^\[]*?^\s*url\s*=\s*"?(.+?)"?\s*$', re.M | re.I)
_COMMITS = 10


@dataclass(frozen=True, slots=True)
class Checkout:
    root: str
    git_dir: str
    common_dir: str

    @property
    def main_folder(self) -> str:
        """Return the folder that all worktrees of this repository lead back to."""
        parent, name = os.path.split(self.common_dir)
        return parent if name == ".git" else self.common_dir


@dataclass(frozen=True, slots=True)
class RecentWork:
    branch: str
    commits: list[str]


def find_checkout(folder: str, user_home: str) -> Checkout | None:
    """Return the git checkout that holds `folder`, if there is one."""
    return next(filter(None, map(checkout_at, upwards(folder, user_home))), None)


def find_other_root(folder: str, user_home: str) -> str | None:
    """Return the top of the checkout of another version control system that holds `folder`."""
    for current in upwards(folder, user_home):
        if any(os.path.exists(os.path.join(current, name)) for name in _OTHER_SYSTEMS):
            return current
    return None


def upwards(folder: str, user_home: str) -> Iterator[str]:
    """Yield the folder and those above it that may hold it as a project.

    A repository at or above the user's home (dotfiles, say) does not hold its subfolders.
    """
    current = folder
    while current == folder or not is_inside(user_home, current):
        yield current
        current, below = os.path.dirname(current), current
        if current == below:
            break


def superproject_of(checkout: Checkout, user_home: str) -> Checkout | None:
    """Return the checkout that has this one as a submodule."""
    parent = os.path.dirname(checkout.root)
    outer = None if is_inside(user_home, parent) else find_checkout(parent, user_home)
    if outer is None or outer.root == checkout.root:
        return None
    listed = _SUBMODULE.findall(_read(os.path.join(outer.root, ".gitmodules"), _CONFIG_BYTES))
    return (
        outer if os.path.relpath(checkout.root, outer.root).replace(os.sep, "/") in listed else None
    )


def has_worktree(workspace: Workspace, worktree: str) -> bool:
    """Return True if what was saved in `worktree` belongs to this workspace.

    What belonged to a worktree that was moved or removed falls to the main checkout. A bare
    repository has none, so there it falls to every worktree.
    """
    if worktree == workspace.root:
        return True
    if os.path.isdir(worktree):
        return False
    is_main = workspace.git_dir == workspace.common_dir
    return is_main or _BARE.search(_config(workspace.common_dir)) is not None


def remotes_of(checkout: Checkout) -> tuple[str, ...]:
    """Return the remotes' URLs, with `origin` first. Without one, the first stands in for it."""
    found = sorted(_REMOTE.findall(_config(checkout.common_dir)), key=lambda r: r[0] != "origin")
    return tuple(dict.fromkeys(normalise_origin(url, checkout.main_folder) for _, url in found))


def normalise_origin(url: str, base: str) -> str:
    """Return one spelling for HTTPS, SSH and scp-style addresses, without credentials or port."""
    url = url.removeprefix("file://")
    remote = re.fullmatch(r"[\w+]+://(?:.*@)?([^/:]+)(?::\d*)?/(.*)", url) or re.fullmatch(
        r"(?:[^/]*@)?([^/:]{2,}):(.*)", url
    )
    if not remote:
        return os.path.realpath(os.path.join(base, url))
    return f"{remote[1]}/{remote[2].strip('/')}".lower().removesuffix(".git")


def branch_of(workspace: Workspace) -> str:
    """Return the branch that is checked out, without secrets, or "" if there is none."""
    head = _read(os.path.join(workspace.git_dir, "HEAD")) if workspace.git_dir else ""
    branch = head.partition("ref: refs/heads/")[2]
    if branch != ".invalid":
        return mask_repeated(branch)
    # With reftables the file holds only that placeholder.
    return recent_work(Checkout(workspace.root, workspace.git_dir, workspace.common_dir)).branch


def is_on_default_branch(workspace: Workspace) -> bool:
    """Return True on the branch that `origin` starts with, and in a folder without git."""
    if not workspace.git_dir:
        return True
    remote = _read(os.path.join(workspace.common_dir, "refs/remotes/origin/HEAD"))
    default = remote.partition("ref: refs/remotes/origin/")[2]
    return branch_of(workspace) in ([default] if default else ["main", "master"])


def head_of(checkout: Checkout) -> str | None:
    head = _read(os.path.join(checkout.git_dir, "HEAD"))
    if head.startswith("ref: "):
        head = _read(os.path.join(checkout.common_dir, head.removeprefix("ref: ")))
    if re.fullmatch(r"[0-9a-f]{40,64}", head):
        return head
    return _git(checkout.root, "rev-parse", "--verify", "--quiet", "HEAD") or None


def commits_among(checkout: Checkout, commits: list[str]) -> set[str]:
    """Return those of the commits that the repository has. A partial clone fetches none."""
    options = ("--no-walk", "--ignore-missing", "--missing=allow-any")
    found = _git(checkout.root, "rev-list", *options, *commits, "--") if commits else None
    return set((found or "").split())


def recent_work(checkout: Checkout) -> RecentWork:
    """Return the branch and its last commits.

    Git is asked again only when they may have changed.
    """
    reference = _read(os.path.join(checkout.git_dir, "HEAD")).removeprefix("ref: ")
    watched = [
        os.path.join(checkout.common_dir, reference),
        os.path.join(checkout.common_dir, "packed-refs"),
        os.path.join(checkout.common_dir, "reftable", "tables.list"),
        os.path.join(checkout.git_dir, "reftable", "tables.list"),
    ]
    return _ask_for_work(checkout.root, (reference, *map(file_stamp, watched)))


def _expiry(_key: object, work: RecentWork, now: float) -> float:
    # A git that failed or hung is left alone for a while, so that it delays only one briefing.
    return math.inf if work.commits else now + _RETRY_AFTER_S


@cached(TLRUCache(_REMEMBERED_CHECKOUTS, _expiry), lock=threading.Lock())
def _ask_for_work(root: str, _stamps: object) -> RecentWork:
    """Ask git for the branch and its commits. `_stamps` is only part of the cache's key."""
    branch = _git(root, "branch", "--show-current")
    if branch is None:
        return RecentWork("", [])
    log = _git(root, "log", f"-{_COMMITS}", "--no-show-signature", "--format=%h %s") or ""
    return RecentWork(mask_repeated(branch) or "(detached HEAD)", log.split("\n") if log else [])


def _git(root: str, *arguments: str) -> str | None:
    output = output_of(["git", *arguments], root, _TIMEOUT_S)
    return None if output is None else output.strip()


def checkout_at(folder: str) -> Checkout | None:
    git_dir = os.path.join(folder, ".git")
    if os.path.isfile(git_dir):
        pointer = _read(git_dir).removeprefix("gitdir:").strip()
        git_dir = os.path.realpath(os.path.join(folder, pointer))
    if not os.path.exists(os.path.join(git_dir, "HEAD")):
        return None
    common = _read(os.path.join(git_dir, "commondir"))
    common_dir = os.path.realpath(os.path.join(git_dir, common)) if common else git_dir
    return Checkout(folder, git_dir, common_dir)


def _config(common_dir: str) -> str:
    return _read(os.path.join(common_dir, "config"), _CONFIG_BYTES)


def _read(path: str, limit: int = 4096) -> str:
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.read(limit)).replace("\0", "").strip()
    except OSError:
        return ""
