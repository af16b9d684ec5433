"""Programs that run another program, such as `sudo`, `uv run` and `docker compose exec`."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Literal

from cuecard.shell.windows import POWERSHELLS, plain_name, run_by_cmd, run_by_powershell
from cuecard.wordlists import word_set

Words = tuple[str, ...]
Effect = Literal["none", "environment", "container", "remote"]
"""What a wrapper changes for the program: nothing much, its tools and variables, or its machine."""

ASSIGNMENT = re.compile(r"[A-Za-z_]\w*\+?=")
SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh", "ash", "fish"})
OWN_WRAPPERS: ContextVar[tuple[str, ...]] = ContextVar("own_wrappers", default=())
"""The wrappers that the project at hand names in `commands.wrappers`."""

_VERSIONED = re.compile(r"(python|pip)[\d.]+")
_SYSTEM_FOLDER = re.compile(
    r"(?:/usr(?:/local)?)?/s?bin|/(?:opt|nix|run|snap|home/linuxbrew)/.*bin"
)
_STANDARD_NAMES = word_set(
    "test true set read env time watch exec command eval source export install find diff sort file"
    " type which stat tree echo kill wait clear date sleep script timeout cat ls rm cp mv ln touch"
    " head tail cut fold paste man ts"
)
_PROGRAM = re.compile(r"\w+=.*|(?:\.{0,2}/|\w+/)[\w./-]+|[A-Za-z_][\w+-]*(?:\.\d+)*", re.S)
_RUNS = word_set("run exec x shell ssh with")
# After `--` these hand arguments to a task or to the project's own program.
_PASSES_ARGUMENTS = word_set(
    "git npm pnpm yarn bun deno node cargo go dotnet bazel swift zig dart flutter composer make"
    " just task turbo nx vitest cypress gradle gradlew mvn mix rake echo printf grep rg man"
)
_MOST_LEADING_WORDS = 40


@dataclass(frozen=True, slots=True)
class Wrapped:
    """What a wrapper runs: a program's words, or else shell text."""

    effect: Effect
    words: Words = ()
    script: str = ""


@dataclass(frozen=True, slots=True)
class _Wrapper:
    valued: str = ""
    """Its options that take a separate value."""
    operands: int = 0
    """How many words besides options come before the program."""
    effect: Effect = "environment"
    switches: str = ""
    """If given, its only options that take no value."""
    script: str = ""
    """Its options whose value is shell text."""
    starts: str = ""
    """If given, the program comes only after one of these words."""
    joins: bool = False
    """It joins its words and hands them to a shell."""

    def takes_value(self, option: str) -> bool:
        if "=" in option or option == "--":
            return False
        if not self.switches:
            return option in self.valued.split()
        switches = self.switches.split()
        if option.startswith("--"):
            return option not in switches
        # In `-itw /app` only the last letter has a value, and `-p80:80` holds its own.
        flags = [f"-{letter}" in switches for letter in option[1:]]
        return bool(flags) and all(flags[:-1]) and not flags[-1]


def _plain(valued: str = "", operands: int = 0, script: str = "") -> _Wrapper:
    return _Wrapper(valued, operands, "none", script=script)


def _each(names: str, wrapper: _Wrapper, subcommand: str = "") -> dict[str, _Wrapper]:
    return {f"{name} {subcommand}".strip(): wrapper for name in names.split()}


_UV = _Wrapper(
    "--with --with-requirements --with-editable --python -p --extra --group --package --project"
    " --directory --env-file --from --index --index-url --only-group --no-group -w"
)
_CONTAINER = _Wrapper(
    operands=1,
    effect="container",
    switches="-i -t -d -T -P -q --rm --interactive --tty --detach --privileged --init --no-deps"
    " --no-TTY --no-tty --service-ports --build --remove-orphans --quiet --quiet-pull --read-only"
    " --publish-all --use-aliases --no-healthcheck --sig-proxy --oom-kill-disable --latest",
)
_ENGINES = "docker podman nerdctl finch"
_COMPOSERS = "docker-compose podman-compose"
_IN_POD = _Wrapper(effect="remote", starts="--")
_NIX = _Wrapper(starts="-c --command")
_WRAPPERS = {
    # How a process runs.
    "sudo": _plain("-u -g -h -p -C -D -R -T -U --user --group"),
    "doas": _plain("-u -C"),
    "runuser": _plain("-u -g", script="-c"),
    **_each("gosu su-exec taskset", _plain(operands=1)),
    "env": _plain("-u -C --unset --chdir", script="-S"),
    "time": _plain("-f -o"),
    **_each("timeout gtimeout", _plain("-k -s --kill-after --signal", operands=1)),
    "nice": _plain("-n"),
    "ionice": _plain("-c -n"),
    "flock": _plain("-w -E", operands=1, script="-c"),
    "stdbuf": _plain("-i -o -e"),
    "xargs": _plain("-I -n -P -L -d -a -E -s"),
    "watch": _Wrapper("-n", effect="none", joins=True),
    "caffeinate": _plain("-t -w"),
    "strace": _plain("-e -o -p -s"),
    "script": _Wrapper(effect="none", script="-c -qc -ec -qec -qefc --command", starts="/dev/null"),
    **_each("command builtin exec nohup setsid arch busybox winpty call", _plain()),
    # Output filters.
    **_each("rtk snip chronic unbuffer grc faketty", _plain()),
    **{f"rtk {verb}": _Wrapper(effect="none", joins=True) for verb in ("err", "test", "summary")},
    "rtk proxy": _plain(),
    "tokf run": _plain(),
    "lean-ctx": _Wrapper(effect="none", script="-c", starts="--"),
    "gum spin": _Wrapper(effect="none", starts="--"),
    # Package and version managers.
    "npx": _Wrapper("-p --package", script="-c"),
    **_each("bunx pnpx corepack", _Wrapper()),
    **_each("npm pnpm yarn", _Wrapper("-w --workspace --package", script="-c"), "exec"),
    **_each("pnpm yarn", _Wrapper("--package"), "dlx"),
    "bun x": _Wrapper(),
    **dict.fromkeys(("uv run", "uvx", "uv tool run"), _UV),
    **_each("conda mamba micromamba", _Wrapper("-n --name -p --prefix --cwd"), "run"),
    **_each("poetry pipenv pdm hatch pipx pixi rye", _Wrapper("-e --environment --spec"), "run"),
    **_each("bundle asdf pyenv rbenv nodenv goenv jenv opam stack cabal", _Wrapper(), "exec"),
    **_each("composer lerna pkgx", _Wrapper("--scope"), "exec"),
    **{f"mise {verb}": _Wrapper(script="-c --command", starts="--") for verb in ("exec", "x")},
    "fnm exec": _Wrapper("--using"),
    "volta run": _Wrapper("--node --npm --pnpm --yarn --env"),
    **dict.fromkeys(("nvm exec", "rustup run", "direnv exec"), _Wrapper(operands=1)),
    "rvm": _Wrapper(starts="do"),
    **_each("pkgx xcrun fvm", _Wrapper("--sdk -sdk")),
    # Environments and secrets.
    "xvfb-run": _Wrapper("-s -n"),
    **dict.fromkeys(("nix develop", "nix shell"), _NIX),
    "nix-shell": _Wrapper(script="--run --command", starts="--run"),
    **dict.fromkeys(("devbox run", "devenv shell"), _Wrapper("-c --config -e --env")),
    "flox activate": _Wrapper(script="-c", starts="--"),
    **dict.fromkeys(("dotenv", "dotenv run", "env-cmd"), _Wrapper("-e -f -c -v --file")),
    "cross-env": _Wrapper(),
    **_each(
        "doppler op infisical dotenvx railway teller bws foreman honcho",
        _Wrapper(
            "-p -c -e -f -s --project --config --env --env-file --environment --path --service",
            script="--command",
        ),
        "run",
    ),
    **dict.fromkeys(("aws-vault exec", "envchain", "envdir"), _Wrapper("-d --region", operands=1)),
    "summon": _Wrapper("-p -f -e --provider"),
    "sops exec-env": _Wrapper(operands=1, joins=True),
    # Containers and other machines.
    **{
        f"{tool} {verb}": _CONTAINER
        for engine in _ENGINES.split()
        for tool in (engine, f"{engine} compose", f"{engine} container", *_COMPOSERS.split())
        for verb in ("exec", "run")
    },
    **_each("apptainer singularity", _Wrapper("-B --bind --pwd", 1, "container"), "exec"),
    **_each("lxc incus", _Wrapper(effect="container", starts="--"), "exec"),
    "distrobox enter": _Wrapper(effect="container", starts="-- -e"),
    "toolbox run": _Wrapper("-c --container", effect="container"),
    "devcontainer exec": _Wrapper(effect="container", switches="--help"),
    "ddev exec": _Wrapper("-s --service -d --dir", effect="container", joins=True),
    "wsl": _Wrapper("-d -u --distribution --user --cd", effect="container"),
    **_each("vagrant lando", _Wrapper(effect="container", script="-c", starts="--"), "ssh"),
    **{f"{tool} {verb}": _IN_POD for tool in ("kubectl", "oc") for verb in ("exec", "run")},
    "heroku run": _Wrapper("-a --app -r --remote", effect="remote", joins=True),
    "ssh": _Wrapper("-b -c -D -E -F -i -J -L -l -m -o -p -R -S -W", 1, "remote", joins=True),
}
_GROUPS = {" ".join(name.split()[:n]) for name in _WRAPPERS for n in range(1, name.count(" ") + 1)}
# Options before a subcommand, as in `docker compose -f dev.yml exec`.
_BEFORE_SUBCOMMAND = _Wrapper(
    "-f -p -c -e -n -w -C -H -F -P --file --project-name --project-directory --profile --env-file"
    " --context --host --namespace --kubeconfig --directory --project --filter --dir --cwd --prefix"
    " --workspace --cd --env --ansi --progress --log-level --config"
)


@contextmanager
def own_wrappers(names: Sequence[str]) -> Iterator[None]:
    """Read commands with a project's own wrappers, for as long as the block runs."""
    token = OWN_WRAPPERS.set(tuple(names))
    try:
        yield
    finally:
        OWN_WRAPPERS.reset(token)


def program_name(word: str) -> str:
    """Return a program's name without folder or version: `.venv/bin/python3.12` is `python`.

    A project's script with a standard tool's name stays apart: `script/test` is `./test`.
    """
    folder, _, name = word.rpartition("/")
    name = plain_name(name)
    if folder and name in _STANDARD_NAMES and not _SYSTEM_FOLDER.fullmatch(folder):
        return f"./{name}"
    return found[1] if (found := _VERSIONED.fullmatch(name)) else name


def unwrap(words: Words, stdin: str, own: Sequence[str] = ()) -> Wrapped | None:
    """Return what the command runs if it is a wrapper. `own` are the project's wrappers."""
    name = program_name(words[0])
    if found := next(filter(None, (_after_own(wrapper, words) for wrapper in own)), None):
        return found
    if name in ("python", "py"):
        return _module(words)
    if name.lower() in ("cmd", *POWERSHELLS):
        inner = run_by_cmd(words) if name.lower() == "cmd" else run_by_powershell(words)
        return Wrapped("none", script=inner[0]) if len(inner) == 1 else Wrapped("none", inner)
    if name in ("eval", "invoke-expression", "iex"):
        return Wrapped("none", script=" ".join(words[1:]))
    if name in SHELLS or name == "su":
        return _shell(name, words, stdin)
    if name == "command" and words[1:2] in (("-v",), ("-V",)):
        return None
    wrapper, at = _look_up(name, words)
    return _after_options(wrapper, words, at) if wrapper else _after_dashes(name, words)


def _module(words: Words) -> Wrapped | None:
    for at, word in enumerate(words[1:6], 1):
        if word == "-m":
            return Wrapped("none", words[at + 1 :])
        if not word.startswith("-") and words[at - 1] not in ("-W", "-X"):
            break
    return None


def _shell(name: str, words: Words, stdin: str) -> Wrapped | None:
    at = next((n for n, word in enumerate(words) if n and word not in ("-e", "-x", "-ex")), 0)
    if name != "su" and at and not words[at].startswith("-"):
        return Wrapped("none", words[at:])
    for at, word in enumerate(words[1:-1], 1):
        if word.startswith("-") and not word.startswith("--") and word.endswith("c"):
            return Wrapped("none", script=words[at + 1])
    reads_stdin = all(word.startswith("-") for word in words[1:])
    return Wrapped("none", script=stdin) if reads_stdin else None


def _look_up(name: str, words: Words) -> tuple[_Wrapper | None, int]:
    """Return the wrapper with the longest name that fits, and where its arguments begin."""
    found, at = (_WRAPPERS.get(name), 1), 1
    while name in _GROUPS:
        while at < len(words) and words[at].startswith("-") and words[at] != "--":
            at += 1 + _BEFORE_SUBCOMMAND.takes_value(words[at])
        if at >= len(words):
            break
        name, at = f"{name} {words[at]}", at + 1
        found = (_WRAPPERS[name], at) if name in _WRAPPERS else found
    return found


def _after_options(wrapper: _Wrapper, words: Words, at: int) -> Wrapped | None:
    operands, entry = wrapper.operands, ""
    scripts, starts = wrapper.script.split(), wrapper.starts.split()
    while at < len(words):
        word = words[at]
        option, equals, value = word.partition("=")
        value = value if equals else "".join(words[at + 1 : at + 2])
        if option in scripts:
            return Wrapped(wrapper.effect, script=value)
        if word in starts or (word == "--" and not operands):
            at += 1
            break
        if word.startswith(("-", "+")):
            entry = value if option == "--entrypoint" else entry
            at += 1 + wrapper.takes_value(word)
        elif operands or starts:
            operands, at = max(operands - 1, 0), at + 1
            # What follows an image is its own, options included.
            if entry and not operands:
                break
        else:
            break
    inner = (*entry.split(), *words[at:])
    if wrapper.joins and inner and " " in inner[0]:
        return Wrapped(wrapper.effect, script=" ".join(inner))
    return Wrapped(wrapper.effect, inner)


def _after_dashes(name: str, words: Words) -> Wrapped | None:
    """Read `TOOL run ... -- PROGRAM`, the form that most runners share, whatever the tool."""
    if "--" not in words[:_MOST_LEADING_WORDS] or name in _PASSES_ARGUMENTS:
        return None
    at = words.index("--")
    runs = _RUNS.intersection(words[1:at][:3]) or name.endswith(("-run", "-exec", "env"))
    is_task = name in ("mise", "stack", "cabal", "nix") and words[1] == "run"
    if runs and not is_task and words[at + 1 :] and _PROGRAM.fullmatch(words[at + 1]):
        return Wrapped("environment", words[at + 1 :])
    return None


def _after_own(wrapper: str, words: Words) -> Wrapped | None:
    """Read a wrapper that a project names by its first words, with `*` for any one word."""
    program, *wanted = wrapper.split() or [""]
    given = words[1 : len(wanted) + 1]
    if program_name(program) != program_name(words[0]) or len(given) < len(wanted):
        return None
    if not all(map(fnmatchcase, given, wanted)):
        return None
    rest = words[len(wanted) + 1 :]
    # Which of its options take a value is not known, so `--` settles where they end.
    starts = "--" if "--" in rest and rest[0].startswith("-") else ""
    return _after_options(_Wrapper(starts=starts, joins=True), rest, 0)
