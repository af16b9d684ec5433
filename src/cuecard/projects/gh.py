"""Asks the user's `gh` for a repository's open issues and pull requests, in one query."""

import json
import os
import re
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path

from cuecard.edge.shell_variables import NAMES
from cuecard.masking import excerpt
from cuecard.projects.git import normalise_origin
from cuecard.projects.programs import output_of
from cuecard.schema.projects import OpenItems

_TIMEOUT_S = 30
_TITLES = 5
_CONNECTIONS = {"issue": "issues", "pr": "pullRequests"}
_ITEMS = (
    "(states: OPEN, first: $limit, orderBy: {field: CREATED_AT, direction: DESC})"
    " { totalCount nodes { number title } }"
)
_QUERY = (
    "query($owner: String!, $name: String!, $limit: Int!)"
    f" {{ repository(owner: $owner, name: $name) {{ issues{_ITEMS} pullRequests{_ITEMS} }} }}"
)
# The order in which `gh` itself prefers remotes.
_PREFERRED = ("upstream", "github", "origin")


def ask_for_open_items(root: str, shell: Mapping[str, str]) -> dict[str, OpenItems]:
    """Return the open items under `issue` and `pr`, or nothing if `gh` cannot tell.

    `shell` holds the variables of a session in this repository, and is empty if none has sent them.
    """
    env = {name: shell.get(name, "") for name in NAMES} if shell else {}
    variables = {**os.environ, **env}
    program = shutil.which("gh", path=variables.get("PATH"))
    repository = _repository(root, variables) if program else None
    if not program or not repository:
        return {}
    host, owner, name = repository
    command = [program, "api", "graphql", f"--hostname={host}", "-F", f"limit={_TITLES}"]
    command += ["-f", f"owner={owner}", "-f", f"name={name}", "-f", f"query={_QUERY}"]
    try:
        found = json.loads(output_of(command, root, _TIMEOUT_S, env) or "")["data"]["repository"]
        return {
            kind: OpenItems(
                int(found[field]["totalCount"]),
                [excerpt(f"#{i['number']} {i['title']}", 200) for i in found[field]["nodes"]],
            )
            for kind, field in _CONNECTIONS.items()
        }
    except (ValueError, TypeError, KeyError):
        return {}


def _repository(root: str, variables: Mapping[str, str]) -> tuple[str, str, str] | None:
    """Return the host, owner and name of the first remote that is on a GitHub host."""
    listed = output_of(["git", "remote", "--verbose"], root, _TIMEOUT_S) or ""
    urls = dict(re.findall(r"^(\S+)\t(\S+) \(fetch\)", listed, re.M))
    if not urls:
        return None
    # `gh repo set-default` writes this.
    command = ["git", "config", "--get-regexp", r"^remote\..*\.gh-resolved$"]
    settings = output_of(command, root, _TIMEOUT_S) or ""
    chosen = dict(re.findall(r"^remote\.(\S+)\.gh-resolved (\S+)", settings, re.M))
    known = _known_hosts(variables)
    for remote in dict.fromkeys(name for name in (*chosen, *_PREFERRED, *urls) if name in urls):
        host, _, path = normalise_origin(urls[remote], root).partition("/")
        if host and host not in known and not urls[remote].startswith("http"):
            host = _behind_ssh_alias(host, root)
        path = chosen[remote] if "/" in chosen.get(remote, "") else path
        if host in known and path.count("/") == 1:
            owner, _, name = path.partition("/")
            return host, owner, name
    return None


def _known_hosts(variables: Mapping[str, str]) -> set[str]:
    """Return the hosts that the user has named to `gh`. Any other may not be GitHub at all."""
    if chosen := variables.get("GH_CONFIG_DIR"):
        folder = Path(chosen)
    elif shared := variables.get("XDG_CONFIG_HOME"):
        folder = Path(shared, "gh")
    elif sys.platform == "win32" and (windows := variables.get("APPDATA")):
        folder = Path(windows, "GitHub CLI")
    else:
        folder = Path.home() / ".config" / "gh"
    import yaml

    try:
        logins = list(yaml.safe_load((folder / "hosts.yml").read_bytes()))
    except (OSError, yaml.YAMLError, TypeError):
        logins = []
    return {str(host).lower() for host in ("github.com", variables.get("GH_HOST"), *logins) if host}


def _behind_ssh_alias(alias: str, root: str) -> str:
    """Return the host that ssh would connect to. This only reads ssh's settings."""
    settings = output_of(["ssh", "-G", "--", alias], root, _TIMEOUT_S) or ""
    found = re.search(r"^hostname (\S+)", settings, re.M)
    return (found[1] if found else alias).removeprefix("ssh.")
