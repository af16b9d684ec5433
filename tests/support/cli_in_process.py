"""The `cuecard` command without the start of an interpreter, where a process is not the point."""

import contextlib
import io
import subprocess
import sys
import tempfile
from unittest import mock

from cuecard.cli import main
from tests.support.program import Program


class InProcess(Program):
    def run(self, *arguments, cwd=None, input=""):
        command = ["cuecard", *map(str, arguments)]
        with (
            # A real file, because `init` watches its descriptor for a key.
            tempfile.TemporaryFile("w+", encoding="utf-8") as stdin,
            mock.patch.multiple(sys, argv=command, stdin=stdin),
            contextlib.chdir(cwd or self.cwd),
            contextlib.redirect_stdout(io.StringIO()) as stdout,
            contextlib.redirect_stderr(io.StringIO()) as stderr,
        ):
            stdin.write(input)
            stdin.seek(0)
            code = _exit_code()
        return subprocess.CompletedProcess(command, code, stdout.getvalue(), stderr.getvalue())


def _exit_code():
    try:
        main.run()
    except SystemExit as ending:
        if isinstance(ending.code, str):
            print(ending.code, file=sys.stderr)
            return 1
        return ending.code or 0
    return 0
