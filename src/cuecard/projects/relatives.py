"""Decides which known project a new folder belongs to, or probably does."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from sqlite3 import Row

from cuecard.files import is_inside
from cuecard.projects import git

_MOST_COMMITS = 200


@dataclass(frozen=True, slots=True)
class Folder:
    """What tells a checkout or a plain folder from others."""

    path: str
    mark: str
    checkout: git.Checkout | None
    remotes: tuple[str, ...]
    """Its origin comes first."""
    head: str | None

    @property
    def origin(self) -> str | None:
        return self.remotes[0] if self.remotes else None


@dataclass(frozen=True, slots=True)
class Relative:
    place: Row
    found_by: str
    is_sure: bool = True


def relative_of(folder: Folder, places: Sequence[Row], user_home: str) -> Relative | None:
    """Return the known place with the best claim to the folder."""
    for place in places:
        if folder.mark and place["mark"] == folder.mark:
            return Relative(place, "the same folder, moved or renamed")
    for place in places:
        if folder.origin and place["origin"] == folder.origin:
            return Relative(place, "the same origin URL")
    if folder.checkout is None:
        return _plain_parent(folder, places, user_home)
    source = _cloned_from(folder.origin)
    for place in places:
        is_its_clone = place["origin"] and _cloned_from(place["origin"]) == folder.path
        if is_its_clone or (source and place["path"] == source):
            return Relative(place, "one is a clone of the other")
    found = list(_by_history(folder, folder.checkout, places, user_home))
    return max(found, key=lambda relative: relative.is_sure, default=None)


def _by_history(
    folder: Folder, checkout: git.Checkout, places: Sequence[Row], user_home: str
) -> Iterator[Relative]:
    """Yield the places with a remote or a commit in common. Only two signs make one sure."""
    were_here = [p for p in places[::-1] if folder.path in (p["path"], p["former_path"])]
    heads = [p["head"] for p in (*were_here, *places[::-1]) if p["head"]][:_MOST_COMMITS]
    held = git.commits_among(checkout, heads) if folder.head else set()
    for place in were_here:
        if place["head"] in held:
            yield Relative(place, "an earlier checkout at this path has a commit of it")
    for place in places:
        is_related = place["head"] in held
        theirs = place["remotes"].splitlines()
        if folder.origin in theirs:
            # A template's URL is also a former one, but its clones lack the project's own commits.
            is_sure = is_related and _has_latest_commit(checkout, place, user_home)
            yield Relative(place, "a former or second remote of the project", is_sure)
        elif {*map(_without_host, folder.remotes[:1])} & {*map(_without_host, theirs)}:
            yield Relative(place, "the same repository under another host name", is_related)
        elif {*folder.remotes} & {*theirs}:
            is_fork = _name(folder.origin) == _name(place["origin"])
            if is_related or is_fork:
                yield Relative(place, "one of its remotes", is_related and is_fork)
    for place in places:
        if place["head"] in held:
            yield Relative(place, "a commit in common", is_sure=False)


def _has_latest_commit(checkout: git.Checkout, place: Row, user_home: str) -> bool:
    theirs = git.find_checkout(place["path"], user_home) if place["path"] else None
    latest = git.head_of(theirs) if theirs else None
    return latest is None or latest in git.commits_among(checkout, [latest])


def _plain_parent(folder: Folder, places: Sequence[Row], user_home: str) -> Relative | None:
    parents = [
        place
        for place in places
        if place["path"] and place["path"] != folder.path and is_inside(folder.path, place["path"])
        if not is_inside(user_home, place["path"])
    ]
    nearest = max(parents, key=lambda place: len(place["path"]), default=None)
    return Relative(nearest, "a folder above it", is_sure=False) if nearest else None


def _cloned_from(origin: str | None) -> str | None:
    """Return the main folder of the checkout that a local origin names."""
    if not origin or not os.path.isabs(origin):
        return None
    root = os.path.dirname(origin) if os.path.basename(origin) == ".git" else origin
    checkout = git.checkout_at(root)
    return checkout.main_folder if checkout else root


def _without_host(url: str) -> str:
    return url if os.path.isabs(url) else url.partition("/")[2]


def _name(url: str | None) -> str:
    return os.path.basename(url or "").removesuffix(".git")
