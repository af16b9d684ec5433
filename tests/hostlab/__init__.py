"""Drive a real host CLI, offline, against a scripted model.

    from tests.hostlab import edit, mcp, read, run_host, shell

    session = run_host(
        "claude", project=project, home=home, prompt="Fix the build",
        steps=[shell("make"), read("a.py"), mcp("cuecard/recall", {"query": "build"})],
    )
    assert "Run make with -j1" not in session.main[0].text
    assert "Run make with -j1" in session.main[1].text

Hosts are `claude`, `codex`, `gemini`, `copilot`, `opencode` and `opencode2`. `make hosts` installs
their pinned versions; a CLI on PATH is never used. A test is skipped when the CLI, a network
namespace or (with `sandbox=True`) Codex's sandbox is missing. With REQUIRE_REAL_PARTS=1 it fails.
It also fails, with the host's output, unless the host exits 0 and the script plays to its end.

Steps: `shell`, `read`, `write`, `edit`, `mcp`, `subagent`, `tool` and `compact`. The model makes
one call a turn and then says `final_text`. A step that was played may still have failed inside
the host, so assert on the requests. Some steps take two turns (`mcp` in Claude Code, `subagent`
in Codex); `session.main[-1]` holds the whole history. `Plan` lists the options and `Session`
the results.

To force a real compaction in Claude Code or Codex, put `compact()` after a step, as in
`[shell("make"), compact(), read("a.py")]`, and look at `session.after_compaction`.

`run_command` runs any command in place of the host, set up so that a host CLI which it launches
talks to the scripted model. Requests that offer no tools are of the kind `side`.

Isolation: every run has its own network namespace with only loopback, a dummy key, a fresh
environment (PATH alone is inherited; add to it with `env`) and a throw-away HOME, where trust
records are written. Whatever hooks and MCP servers `project` and `home` hold are what runs.
Files are not isolated: scripted commands really run. A manager that a hook starts outlives the
run, reachable by its Unix socket but not by TCP, and the test has to stop it.
"""

from tests.hostlab.launch import run_command, run_host
from tests.hostlab.plan import DUMMY_KEY, FINAL_TEXT, Plan
from tests.hostlab.session import Request, Session
from tests.hostlab.steps import compact, edit, mcp, read, shell, subagent, tool, write

__all__ = [
    "DUMMY_KEY",
    "FINAL_TEXT",
    "Plan",
    "Request",
    "Session",
    "compact",
    "edit",
    "mcp",
    "read",
    "run_command",
    "run_host",
    "shell",
    "subagent",
    "tool",
    "write",
]
