"""Keeps a copy of this package at a fixed place in the home, where hosts' settings point."""

import os
import sys

from .files import read_fields, remove, write_atomically, write_fields
from .home import Home, base_interpreter
from .installation import COPY, Installation, this_installation

# The scripts stay tiny because Python compiles a script on every run, but a module only once.
_SCRIPT = """import sys
folder = __file__[: -len({name!r}) - 1] or "."
sys.path.append(folder)
from {package}.{module} import {function}
{function}(folder + "/..", sys.argv[1:])
"""
_BATCH_FILE = '@"{python}" -I -S "%~dp0cuecard_hook.py" %* 2>nul\r\n@exit /b 0\r\n'
_IN_UTF8 = "@chcp 65001 >nul <nul\r\n"


def deploy(home: Home) -> None:
    """Make this installation the one that hooks run, unless a newer one already is."""
    ours, chosen = this_installation(), Installation(read_fields(home.launcher))
    home.create()
    for folder in (home.path("bin"), home.path("bin", COPY)):
        os.makedirs(folder, mode=0o700, exist_ok=True)
    _remember(home, ours)
    if chosen.is_newer_than(ours) and chosen.package != ours.package and chosen.exists():
        mend_interpreter(home)
        return
    for name in os.listdir(ours.package):
        if name.endswith(".py"):
            with open(os.path.join(ours.package, name), "rb") as source:
                _update(home.path("bin", COPY, name), source.read(), is_module=True)
    for path, module, function in (
        (home.hook_script, "hook", "main"),
        (home.relay_script, "relay", "main"),
        (home.revive_script, "hook", "revive_manager"),
    ):
        names = {"name": os.path.basename(path), "module": module, "function": function}
        _update(path, _SCRIPT.format(package=COPY, **names).encode())
    _point_to_interpreter(home)
    if chosen.fields() != ours.fields():
        write_fields(home.launcher, **ours.fields())


def mend_interpreter(home: Home) -> None:
    """Point the home's link to our interpreter, if the one that it led to has been removed."""
    if os.path.islink(home.python) and not os.path.exists(home.python):
        _point_to_interpreter(home)


def manager_python(home: Home) -> str | None:
    """Return the interpreter of the newest installation, else of any other that is left."""
    if __package__ != COPY:
        deploy(home)
    known = [Installation(read_fields(home.launcher)), *_remembered(home)]
    return next((each.python for each in known if each.exists()), None)


def _remembered(home: Home) -> list[Installation]:
    pairs = (line.partition("\0") for line in read_fields(home.installations).values())
    return [Installation({"python": python, "package": package}) for python, _, package in pairs]


def _remember(home: Home, ours: Installation) -> None:
    known = _remembered(home)
    if not any((each.python, each.package) == (ours.python, ours.package) for each in known):
        left = [f"{each.python}\0{each.package}" for each in (ours, *known) if each.exists()]
        write_fields(home.installations, **{str(n): line for n, line in enumerate(left)})


def _update(path: str, content: bytes, *, is_module: bool = False) -> None:
    import py_compile

    if os.path.exists(path):
        with open(path, "rb") as file:
            if file.read() == content:
                return
    write_atomically(path, content)
    if is_module:
        compiled = py_compile.compile(path)
        if compiled:
            os.chmod(os.path.dirname(compiled), 0o700)


def _point_to_interpreter(home: Home) -> None:
    python = base_interpreter()
    if sys.platform == "win32":
        text = _BATCH_FILE.format(python=python.replace("%", "%%"))
        # cmd reads the file in its code page, which lacks many letters of users' names.
        _update(home.hook_batch_file, (text if text.isascii() else _IN_UTF8 + text).encode())
    elif not os.path.islink(home.python) or os.readlink(home.python) != python:
        aside = f"{home.python}.{os.getpid()}"
        remove(aside)
        os.symlink(python, aside)
        os.replace(aside, home.python)
