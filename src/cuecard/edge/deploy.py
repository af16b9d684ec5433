"""Keeps a copy of this package at a fixed place in the home, where hosts' settings point."""

import os
import sys

from . import __version__
from .endpoint import is_newer
from .files import read_fields, remove, write_atomically, write_fields
from .home import Home, base_interpreter

_COPY = "cuecard_edge"
# The scripts stay tiny because Python compiles a script on every run, but a module only once.
_SCRIPT = """import sys
folder = __file__[: -len({name!r}) - 1] or "."
sys.path.append(folder)
from {package}.{module} import {function}
{function}(folder + "/..", sys.argv[1:])
"""


def deploy(home: Home) -> None:
    """Make this installation the one that hooks run, unless a newer one already is."""
    package = os.path.dirname(os.path.abspath(__file__))
    launcher = read_fields(home.launcher)
    other_is_newer = is_newer(launcher.get("version", "0"), __version__)
    if other_is_newer and launcher.get("package") != package and _is_installed(launcher):
        return
    home.create()
    for folder in (home.path("bin"), home.path("bin", _COPY)):
        os.makedirs(folder, mode=0o700, exist_ok=True)
    for name in os.listdir(package):
        if name.endswith(".py"):
            with open(os.path.join(package, name), "rb") as source:
                _update(home.path("bin", _COPY, name), source.read(), is_module=True)
    for path, module, function in (
        (home.hook_script, "hook", "main"),
        (home.relay_script, "relay", "main"),
        (home.revive_script, "hook", "revive_manager"),
    ):
        names = {"name": os.path.basename(path), "module": module, "function": function}
        _update(path, _SCRIPT.format(package=_COPY, **names).encode())
    _link_interpreter(home)
    fields = {"version": __version__, "python": sys.executable, "package": package}
    if launcher != fields:
        write_fields(home.launcher, **fields)


def manager_python(home: Home) -> str | None:
    """Return the interpreter of the newest known installation, or None if it was removed."""
    if __package__ != _COPY:
        deploy(home)
    launcher = read_fields(home.launcher)
    return launcher["python"] if _is_installed(launcher) else None


def _is_installed(launcher: dict[str, str]) -> bool:
    module = os.path.join(launcher.get("package", ""), "deploy.py")
    return os.path.exists(launcher.get("python", "")) and os.path.exists(module)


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


def _link_interpreter(home: Home) -> None:
    if os.path.realpath(home.python) != base_interpreter():
        aside = f"{home.python}.{os.getpid()}"
        remove(aside)
        os.symlink(base_interpreter(), aside)
        os.replace(aside, home.python)
