"""Whether another project's guard still fires during a 15 MB event, and during a large export."""

import json
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from benchmarks.support import Installation, Prose, Row, installation
from cuecard import Client
from cuecard.edge import lifecycle, wire

_BYTES = 15_000_000
_ROUNDS = 3
_CONFLICT = "<<<<<<< SEARCH\na\n=======\nb\n>>>>>>>\n"


def rows() -> Iterator[Row]:
    with installation() as cuecard:
        cuecard.seed(Prose().summaries(10_000))
        cuecard.run("learn", "About edits", "--detail", _CONFLICT * 1400)
        other = cuecard.root / "other"
        subprocess.run(["git", "init", "-q", other], check=True, env=cuecard.env)
        learn = {"summary": "Never force a push", "guard": True, "on_command": ["git push --force"]}
        Client(other, home=cuecard.home.root).learn(**learn)
        for name, (event, fields) in _events():
            bodies = [json.dumps(cuecard.event(event, **fields)).encode() for _ in range(_ROUNDS)]
            yield _guarded(cuecard, str(other), name, partial(_post, cuecard, bodies))
        for form, target in (("markdown", "cards"), ("jsonl", "cards.jsonl")):
            export = partial(cuecard.run, "export", cuecard.root / target, "--format", form)
            yield _guarded(cuecard, str(other), f"an export as {form}", export)


def _events() -> Iterator[tuple[str, tuple[str, dict]]]:
    def filled(unit: str) -> str:
        return unit * (_BYTES // (len(json.dumps(unit)) - 2))

    def call(event: str, tool: str, arguments: dict, **more: object) -> tuple[str, dict]:
        return event, {"tool_name": tool, "tool_input": arguments, **more}

    arrays = [[1, 2]] * (_BYTES // 8)
    yield "a result of small arrays", call("PostToolUse", "mcp__db__q", {}, tool_response=arrays)
    yield "arguments of small arrays", call("PreToolUse", "mcp__db__q", {"rows": arrays})
    errors = filled("Error: password=Hunter2 refused\n")
    yield "errors", call("PostToolUseFailure", "Bash", {"command": "make"}, error=errors)
    yield "a script", call("PreToolUse", "Bash", {"command": filled("echo a > b.txt; ")})
    yield "one word", call("PreToolUse", "Bash", {"command": filled("$a\\ ")})
    document = "cat > a.txt <<END\n" + filled("a\n")
    yield "a here-document", call("PostToolUse", "Bash", {"command": document}, tool_response={})
    page = {"file_path": "README.md", "content": filled("- a\n")}
    yield "a written file", call("PreToolUse", "Write", page)
    yield "a prompt of lines", ("UserPromptSubmit", {"prompt": filled("Never do it.\n")})
    yield "a prompt of tags", ("UserPromptSubmit", {"prompt": filled("<private>a</private>")})
    yield "an answer", ("Stop", {"last_assistant_message": filled("Done. ")})


def _post(cuecard: Installation, bodies: list[bytes]) -> None:
    for body in bodies:
        status, _ = wire.request(lifecycle.running(cuecard.home), "POST", "/v1/hooks/claude", body)
        if status != 200:
            raise SystemExit(f"A huge event was answered with {status}.")


def _guarded(cuecard: Installation, cwd: str, name: str, load: Callable[[], object]) -> Row:
    """Try a guarded command through the installed hook, in new sessions, until `load` ends."""
    push = {"tool_name": "Bash", "tool_input": {"command": "git push --force"}, "cwd": cwd}
    waits, missed = [], 0
    with ThreadPoolExecutor(1) as pool:
        loading = pool.submit(load)
        while not (waits and loading.done()):
            began = time.perf_counter()
            missed += '"deny"' not in cuecard.hook(cuecard.event("PreToolUse", **push))
            waits.append(time.perf_counter() - began)
        loading.result()
    note = f"of {len(waits)}; the slowest took {max(waits):.2f} s"
    return Row(f"Guards missed during {name}", missed, "", 0, note)
