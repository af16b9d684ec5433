"""Keeps a server that a host started in the user's home or in `/` from filing cards there."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cuecard.errors import InvalidError
from cuecard.manager.mcp.tool import Tool

CWD_ARGUMENT = {"type": "string", "description": "The absolute path of the project's folder."}


def is_no_project(folder: str | None) -> bool:
    """Return True for the folders in which hosts start a server when they know of no other."""
    path = Path(os.path.realpath(folder)) if folder and "\0" not in folder else None
    return path is not None and path in (path.parent, Path.home().resolve())


def named_folder(started_in: str, tool: Tool[Any], arguments: Mapping[str, Any]) -> str:
    """Return the folder that a call names. One that would file something must name it."""
    named = arguments.get("cwd")
    if named is None and tool.files_in_project and arguments.get("scope") != "user":
        raise InvalidError(
            f"Nothing was saved, because this server was started in {started_in}, which is no"
            " project. Call again with cwd, the absolute path of the project's folder"
            + (', or with scope "user".' if "scope" in tool.arguments.model_fields else ".")
        )
    folder = started_in if named is None else os.path.expanduser(str(named))
    if not (os.path.isabs(folder) and os.path.isdir(folder)):
        raise InvalidError(f"cwd: {folder[:200]!r} is not the absolute path of a folder.")
    return folder


def note(folder: str) -> str:
    """Return what an agent is told when its session really runs in such a folder."""
    return f"This is kept for the folder {folder} alone. Sessions in a project will not get it."
