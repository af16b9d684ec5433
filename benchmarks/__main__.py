"""Runs the benchmarks and prints their rows: `python -m benchmarks [NAME]...`.

A benchmark is any module of this folder with a function `rows()` that yields `support.Row`s.
"""

import argparse
import importlib
import os
from pathlib import Path


def main() -> int:
    files = sorted(Path(__file__).parent.glob("[a-z]*.py"))
    known = [file.stem for file in files if "\ndef rows(" in file.read_text(encoding="utf-8")]
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(known))
    names = parser.parse_args().names or known
    if unknown := set(names) - set(known):
        parser.error(f"no benchmark {unknown.pop()}; choose from {', '.join(known)}")
    missed = False
    for name in names:
        print(f"{name} ({os.cpu_count()} cores, load {os.getloadavg()[0]:.1f})")
        for row in importlib.import_module(f"benchmarks.{name}").rows():
            print(f"  {row}", flush=True)
            missed |= row.missed
    return int(missed)


raise SystemExit(main())
