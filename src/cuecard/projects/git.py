"""Reads a checkout. Common questions are answered from files, because git takes milliseconds."""

import os
import re
from dataclasses import dataclass
from functools import lru_cache

from cuecard.projects.programs import output_of

_TIMEOUT_S = 1.5
_COMMITS = 10


@dataclass(frozen=True, slots=True)
class Checkout:
    root: str
    git_dir: str
    common_dir: str

    @property
    def main_folder(self) -> str:
        """The folder that all worktrees of this repository lead back to."""
        parent, name = os.path.split(self.common_dir)
        return parent if name == ".git" else self.common_dir


@dataclass(frozen=True, slots=True)
class RecentWork:
    branch: str
    commits: list[str]


def find_checkout(folder: str, user_home: str) -> Checkout | None:
    """A repository at or above the user's home (dotfiles, say) does not hold its subfolders."""
    current = folder
    while current == folder or not is_within(user_home, current):
        if checkout := _checkout_at(current):
            return checkout
        current, below = os.path.dirname(current), current
        if current == below:
            break
    return None


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def origin_of(checkout: Checkout) -> str | None:
    config = os.path.join(checkout.common_dir, "config")
    url = _git(checkout.root, "config", "--file", config, "--get", "remote.origin.url")
    return normalise_origin(url, checkout.main_folder) if url else None


def normalise_origin(url: str, base: str) -> str:
    """One spelling for HTTPS, SSH and scp-style addresses, without credentials or port."""
    url = url.removeprefix("file://")
    remote = re.fullmatch(r"[\w+]+://(?:.*@)?([^/:]+)(?::\d*)?/(.*)", url) or re.fullmatch(
        r"(?:[^/]*@)?([^/:]{2,}):(.*)", url
    )
    if not remote:
        return os.path.realpath(os.path.join(base, url))
    return f"{remote[1]}/{remote[2].strip('/')}".lower().removesuffix(".git")


def head_of(checkout: Checkout) -> str | None:
    return _git(checkout.root, "rev-parse", "--verify", "--quiet", "HEAD") or None


def has_commit(checkout: Checkout, commit: str) -> bool:
    return _git(checkout.root, "cat-file", "-e", commit) is not None


def recent_work(checkout: Checkout) -> RecentWork:
    reference = _read(os.path.join(checkout.git_dir, "HEAD")).removeprefix("ref: ")
    watched = [
        os.path.join(checkout.common_dir, reference),
        os.path.join(checkout.common_dir, "packed-refs"),
        os.path.join(checkout.common_dir, "reftable", "tables.list"),
        os.path.join(checkout.git_dir, "reftable", "tables.list"),
    ]
    try:
        return _recent_work(checkout.root, (reference, *map(file_stamp, watched)))
    except LookupError:
        return RecentWork("", [])


def file_stamp(path: str) -> tuple[int, int] | None:
    try:
        info = os.stat(path)
    except (OSError, ValueError):
        return None
    return info.st_mtime_ns, info.st_ino


@lru_cache(maxsize=64)
def _recent_work(root: str, _state: object) -> RecentWork:
    branch = _git(root, "branch", "--show-current")
    if branch is None:
        raise LookupError  # An exception is not cached, so the next briefing tries again.
    log = _git(root, "log", f"-{_COMMITS}", "--no-show-signature", "--format=%h %s") or ""
    return RecentWork(branch or "(detached HEAD)", log.split("\n") if log else [])


def _git(root: str, *arguments: str) -> str | None:
    output = output_of(["git", *arguments], root, _TIMEOUT_S)
    return None if output is None else output.strip()


def _checkout_at(folder: str) -> Checkout | None:
    git_dir = os.path.join(folder, ".git")
    if os.path.isfile(git_dir):
        pointer = _read(git_dir).removeprefix("gitdir:").strip()
        git_dir = os.path.realpath(os.path.join(folder, pointer))
    if not os.path.exists(os.path.join(git_dir, "HEAD")):
        return None
    common = _read(os.path.join(git_dir, "commondir"))
    common_dir = os.path.realpath(os.path.join(git_dir, common)) if common else git_dir
    return Checkout(folder, git_dir, common_dir)


def _read(path: str) -> str:
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.read(4096)).replace("\0", "").strip()
    except OSError:
        return ""
