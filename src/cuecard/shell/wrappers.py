"""Programs that run another program, such as `sudo`, `timeout` and `uv run`."""

import re
from dataclasses import dataclass

ASSIGNMENT = re.compile(r"[A-Za-z_]\w*\+?=")
SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh"})
_VERSIONED = re.compile(r"(python|pip)[\d.]+")


@dataclass(frozen=True, slots=True)
class _Wrapper:
    valued: str = ""
    """Its options that take a separate value."""
    operands: int = 0
    """How many words come between its options and the program."""


_UV = _Wrapper(
    "--with --with-requirements --with-editable --python -p --extra --group --package --project"
    " --directory --env-file --from --index --index-url"
)
_CONDA = _Wrapper("-n --name -p --prefix --cwd")
_WRAPPERS = {
    "sudo": _Wrapper("-u -g -h -p -C -D -R -T -U --user --group"),
    "doas": _Wrapper("-u -C"),
    "env": _Wrapper("-u -C --unset --chdir"),
    "time": _Wrapper("-f -o"),
    "timeout": _Wrapper("-k -s --kill-after --signal", operands=1),
    "nice": _Wrapper("-n"),
    "ionice": _Wrapper("-c -n"),
    "flock": _Wrapper("-w -E", operands=1),
    "stdbuf": _Wrapper("-i -o -e"),
    "xargs": _Wrapper("-I -n -P -L -d -a -E -s"),
    "watch": _Wrapper("-n"),
    "xvfb-run": _Wrapper("-s -n"),
    "npx": _Wrapper("-p --package"),
    "dotenv": _Wrapper("-e -f"),
    "uv run": _UV,
    "uvx": _UV,
    "conda run": _CONDA,
    "mamba run": _CONDA,
    "micromamba run": _CONDA,
    "direnv exec": _Wrapper(operands=1),
    **dict.fromkeys(
        ("command", "builtin", "exec", "nohup", "setsid", "bunx", "pnpx", "cross-env", "corepack"),
        _Wrapper(),
    ),
    **{f"{tool} run": _Wrapper() for tool in ("poetry", "pipenv", "pdm", "hatch", "pipx", "pixi")},
    **{f"{tool} exec": _Wrapper() for tool in ("bundle", "npm", "pnpm", "yarn")},
    **{f"{tool} dlx": _Wrapper() for tool in ("pnpm", "yarn")},
}


def program_name(word: str) -> str:
    """Return a program's name without folder or version: `.venv/bin/python3.12` is `python`."""
    name = word.rpartition("/")[2].removesuffix(".exe")
    return found[1] if (found := _VERSIONED.fullmatch(name)) else name


def wrapped_words(words: tuple[str, ...]) -> tuple[str, ...]:
    """Return the words that a wrapper runs, with any assignments. Empty for other programs."""
    name = program_name(words[0])
    if name in ("python", "py"):
        for at, word in enumerate(words[1:6], 1):
            if word == "-m":
                return words[at + 1 :]
            if not word.startswith("-") and words[at - 1] not in ("-W", "-X"):
                break
        return ()
    if name in SHELLS:
        at = next((n for n, word in enumerate(words) if n and word not in ("-e", "-x", "-ex")), 0)
        return words[at:] if at and not words[at].startswith("-") else ()
    if name == "command" and words[1:2] in (("-v",), ("-V",)):
        return ()
    at, wrapper = 2, _WRAPPERS.get(" ".join((name, *words[1:2]))) if words[1:] else None
    if wrapper is None:
        at, wrapper = 1, _WRAPPERS.get(name)
    if wrapper is None:
        return ()
    valued = wrapper.valued.split()
    while at < len(words) and words[at].startswith("-"):
        at += 2 if words[at] in valued else 1
    return words[at + wrapper.operands :]


def inner_script(words: tuple[str, ...], stdin: str) -> str:
    """Return the shell text that `bash -c`, `eval` or `bash <<EOF` runs."""
    name = program_name(words[0])
    if name == "eval":
        return " ".join(words[1:])
    if name not in SHELLS and name != "su":
        return ""
    for at, word in enumerate(words[1:-1], 1):
        if word.startswith("-") and not word.startswith("--") and word.endswith("c"):
            return words[at + 1]
    return stdin if all(word.startswith("-") for word in words[1:]) else ""
