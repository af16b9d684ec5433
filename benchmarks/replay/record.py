"""Runs the episodes of one batch with the real tools, and writes what they printed.

    python benchmarks/replay/record.py --python /usr/bin/python3 first [EPISODE...]

It needs bash, git, make, gcc, cargo, node, npm, uv and PostgreSQL, and a Python that has pip and
pytest. It uses no network: packages are built here, and PostgreSQL has only a private socket.
An episode that should teach fails again in another folder, with other line numbers and ports: by
its first step, or by its command `again`.
"""

import argparse
import json
import os
import re
import shutil
import socket
import subprocess
import tempfile
import tomllib
import zipfile
from pathlib import Path

HERE = Path(__file__).parent
WHEELS = {
    "pyledger": "ledger",
    "tinyhttp": "tinyhttp",
    "imaging_kit": "pix",
    "pgwire_binary": "pgwire",
    "pytest_shard": "pytest_shard",
    "tabfmt": "tabfmt",
}
# Each command is a new shell, which picks up the folder and variables of the last.
SHELL = '. "$HOME/state"; trap \'{ export -p; echo "cd $PWD"; } >"$HOME/state"\' EXIT; eval "$0"'


def build_wheels(folder):
    folder.mkdir()
    for name, module in WHEELS.items():
        info = f"{name}-1.4.0.dist-info"
        files = {
            f"{module}.py": "def main():\n    print('formatted 3 files')\n",
            f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.4.0\n",
            f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            f"{info}/entry_points.txt": f"[console_scripts]\n{module} = {module}:main\n",
        }
        files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])
        with zipfile.ZipFile(folder / f"{name}-1.4.0-py3-none-any.whl", "w") as wheel:
            for path, text in files.items():
                wheel.writestr(path, text)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    if text.startswith("#!"):
        path.chmod(0o755)


class Bench:
    """A throw-away home with one project in it."""

    def __init__(self, options, wheels, again):
        self.home = Path(tempfile.mkdtemp(prefix="replay"))
        self.home.chmod(0o755)
        self.root = self.home / ("work/shop-review" if again else "shop")
        self.root.mkdir(parents=True)
        self.again = again
        (self.home / "state").touch()
        tools = self.home / ".local"
        venv = [options.python, "-m", "venv", "--without-pip", "--system-site-packages", tools]
        subprocess.run(venv, check=True)
        for name in ("pip", "pytest"):
            main = "import runpy, sys\nsys.path.pop(0)\n"
            main += f"runpy.run_module('{name}', None, '__main__', True)"
            write(tools / "bin" / name, f"#!{tools}/bin/python\n{main}\n")
        as_user = "runuser -u nobody -- " if os.getuid() == 0 else ""
        for name in ("initdb", "pg_ctl"):
            write(
                tools / "bin" / name, f'#!/bin/sh\nexec {as_user}{options.postgres}/{name} "$@"\n'
            )
        (self.home / "pg").mkdir(mode=0o777)
        (self.home / "pg").chmod(0o777)
        found = [Path(shutil.which(tool)).parent for tool in ("cargo", "node", "uv")]
        rustup = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))
        self.env = {
            "HOME": str(self.home),
            "PATH": os.pathsep.join(map(str, [tools / "bin", *found, "/usr/bin:/bin:/usr/sbin"])),
            "LANG": "C.UTF-8",
            "RUSTUP_HOME": rustup,
            "CARGO_NET_OFFLINE": "true",
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_NO_INDEX": "1",
            "PIP_FIND_LINKS": str(wheels),
            "PIP_ROOT_USER_ACTION": "ignore",
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            "UV_OFFLINE": "1",
            "UV_NO_CONFIG": "1",
            "UV_FIND_LINKS": str(wheels),
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            "PYTHONDONTWRITEBYTECODE": "1",
            "npm_config_offline": "true",
            "npm_config_audit": "false",
            "npm_config_update_notifier": "false",
            "GIT_CONFIG_NOSYSTEM": "1",
            "PGDATA": str(self.home / "pg/data"),
            "PGHOST": str(self.home / "pg"),
            "PGPORT": "6543" if again else "5432",
            "PGUSER": "dev",
        }
        prefix = subprocess.check_output(
            [options.python, "-c", "import sys;print(sys.base_prefix)"]
        )
        self.names = {
            str(self.home): "/Users/sam" if again else "/home/dev",
            str(wheels): "/srv/wheels",
            prefix.decode().strip(): "/usr",
            rustup: "/usr/local/rustup",
            socket.gethostname(): "laptop",
        }

    def put(self, name, text):
        is_source = name.endswith((".py", ".c", ".js", ".rs")) and not text.startswith("#!")
        write(self.root / name, "\n" * 7 * (self.again and is_source) + text)

    def run(self, command):
        last = (self.home / "state").read_text().splitlines()[-1:]
        cwd = last[0].removeprefix("cd ") if last else str(self.root)
        with tempfile.TemporaryFile() as output:
            code = subprocess.run(
                ["bash", "-c", SHELL, command],
                cwd=self.root,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                timeout=120,
            ).returncode
            output.seek(0)
            text = output.read().decode(errors="replace")
        # An agent's shell is `bash -c`, which names itself in its errors.
        text = re.sub(rf"(?m)^{re.escape(command)}: (?:eval: )?line", "bash: line", text)
        return {
            "command": command,
            "cwd": self.clean(cwd),
            "exit": code,
            "output": self.clean(text),
        }

    def clean(self, text):
        for real, shown in self.names.items():
            text = text.replace(real, shown)
        return re.sub(r"https?://(?!\S*example)[\w.-]+", "https://example.com", text)

    def close(self):
        if (self.home / "pg/data/postmaster.pid").exists():
            self.run("pg_ctl stop -m immediate")
        shutil.rmtree(self.home)


def play(episode, projects, bench):
    parts = [*(projects[name] for name in episode.get("on", [])), episode]
    steps = []
    try:
        for part in parts:
            for name, text in part.get("files", {}).items():
                bench.put(name, text)
        for command in filter(None, (part.get("prepare") for part in parts)):
            if (result := bench.run(command))["exit"]:
                raise SystemExit(f"{episode['name']}: {result}")
        script = episode["steps"]
        for step in [episode.get("again", script[0])] if bench.again else script:
            if isinstance(step, dict):
                bench.put(step["edit"], step["text"])
            steps.append(step if isinstance(step, dict) else bench.run(step))
    finally:
        bench.close()
    return {"root": bench.clean(str(bench.root)), "steps": steps}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default="python3")
    parser.add_argument("--postgres", default="/usr/lib/postgresql/15/bin")
    parser.add_argument("batch")
    parser.add_argument("only", nargs="*")
    options = parser.parse_args()
    projects = tomllib.loads((HERE / "projects.toml").read_text())
    episodes = tomllib.loads((HERE / f"{options.batch}.toml").read_text())
    target = HERE / f"{options.batch}.jsonl"
    lines = target.read_text().splitlines() if options.only else []
    recorded = {entry["name"]: entry for entry in map(json.loads, lines)}
    with tempfile.TemporaryDirectory() as folder:
        build_wheels(wheels := Path(folder, "wheels"))
        for name in options.only or episodes:
            episode = {"name": name, **episodes[name]}
            entry = {"name": name, "fix": episode.get("fix")}
            entry["first"] = play(episode, projects, Bench(options, wheels, again=False))
            if entry["fix"]:
                entry["again"] = play(episode, projects, Bench(options, wheels, again=True))
            recorded[name] = entry
            print(name, [step.get("exit") for step in entry["first"]["steps"]], flush=True)
    target.write_text("".join(json.dumps(recorded[name]) + "\n" for name in episodes))


if __name__ == "__main__":
    main()
