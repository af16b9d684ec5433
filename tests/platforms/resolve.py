"""Checks that Cuecard resolves from wheels on each supported system and Python.

Run it as `python tests/platforms/resolve.py UV`. It needs the package index.
"""

import itertools
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

PYPROJECT = Path(__file__).parents[2] / "pyproject.toml"
SYSTEMS = (
    *("aarch64-apple-darwin", "x86_64-apple-darwin"),
    *("x86_64-pc-windows-msvc", "aarch64-pc-windows-msvc"),
    *("x86_64-manylinux_2_28", "aarch64-manylinux_2_28"),
)
PYTHONS = ("3.11", "3.12", "3.13", "3.14")
# PyYAML has no wheel here. It installs from its source, with no compiler.
FROM_SOURCE = {("aarch64-pc-windows-msvc", "3.11"): ["--no-binary", "pyyaml"]}


def resolves(uv, system, python):
    command = [uv, "pip", "compile", "--quiet", "--all-extras", PYPROJECT, "--only-binary", ":all:"]
    command += ["--python-platform", system, "--python-version", python]
    command += FROM_SOURCE.get((system, python), [])
    env = os.environ | {"MACOSX_DEPLOYMENT_TARGET": "13.0"}
    done = subprocess.run(command, capture_output=True, text=True, env=env)
    lacking = [name for name in ("onnxruntime", "psycopg") if f"\n{name}==" not in done.stdout]
    outcome = f"ok, without {' and '.join(lacking)}" if lacking else "ok"
    print(f"{system}, Python {python}: {done.stderr if done.returncode else outcome}")
    return done.returncode == 0


if __name__ == "__main__":
    with ThreadPoolExecutor(4) as pool:
        cases = itertools.product(SYSTEMS, PYTHONS)
        sys.exit(not all(list(pool.map(lambda case: resolves(sys.argv[1], *case), cases))))
