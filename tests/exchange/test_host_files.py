"""A card is kept only from a host that loads its text by that host's own rules."""

import json
import re
import uuid

import pytest

from cuecard import hosts
from cuecard.context.cues import Cue
from cuecard.context.host_files import host_has_it
from cuecard.schema.events import Event, ToolCall
from tests.hostlab import run_host
from tests.support.program import warm_up
from tests.support.sessions import FakeSession, in_process

RULE = "- Totals use Decimal\n"
OTHER = "- Log in UTC\n"
CODEX, GEMINI = "home/.codex/config.toml", "shop/.gemini/settings.json"


@pytest.fixture
def loads(app, project, user_home, bring, write, stored):
    """Imports the first file, and says whether the host has its rule."""

    def run(host, files, cwd=".", reads=None):
        paths = [write(n.replace("home/", f"{user_home}/", 1), text) for n, text in files.items()]
        bring(paths[0])
        (project / cwd).mkdir(exist_ok=True)
        (card,) = [card for card in stored().values() if "Decimal" in card.summary]
        opened = (str(project / reads),) if reads else ()
        tool = ToolCall("read", "Read", paths=opened) if reads else None
        traits = getattr(hosts, host)._TRAITS
        event = Event(host, "", "session_start", "s", str(project / cwd), traits, tool=tool)
        workspace = app.locate(str(project), None)
        kind = "file" if reads else "session_start"
        return host_has_it(card, Cue(kind, workspace, paths=opened, event=event))

    return run


def cursor_rule(header):
    return {"shop/.cursor/rules/a.mdc": f"---\n{header}\n---\n{RULE}"}


@pytest.mark.parametrize(
    ("host", "files", "expected"),
    [
        ("claude", {"shop/AGENTS.md": RULE}, True),
        ("claude", {"shop/AGENTS.md": RULE, "shop/CLAUDE.md": OTHER}, False),
        ("claude", {"shop/AGENTS.md": RULE, "shop/CLAUDE.md": "Not `see @AGENTS.md`"}, False),
        ("claude", {"shop/AGENTS.md": RULE, "shop/CLAUDE.md": "@a.md", "shop/a.md": "@AGENTS.md"},
         True),
        ("claude", {"shop/CLAUDE.md": RULE,
                    "shop/.claude/settings.json": json.dumps({"claudeMdExcludes": ["**/*.md"]})},
         False),
        ("claude", {"shop/api/CLAUDE.md": RULE}, False),
        ("claude", {"shop/.claude/rules/a.md": RULE}, True),
        ("claude", {"shop/.claude/rules/a.md": f"---\npaths: [db/**]\n---\n{RULE}"}, False),
        ("claude", {"home/.claude/CLAUDE.md": RULE}, True),
        ("codex", {"shop/AGENTS.md": RULE}, True),
        ("codex", {"shop/AGENTS.md": RULE, "shop/AGENTS.override.md": OTHER}, False),
        ("codex", {"shop/AGENTS.md": f"<!-- {'x' * 33_000} -->\n\n{RULE}"}, False),
        ("codex", {"shop/AGENTS.md": RULE, CODEX: "project_doc_max_bytes = 0"}, False),
        ("codex", {"shop/CLAUDE.md": RULE}, False),
        ("codex", {"shop/CLAUDE.md": RULE, CODEX: 'project_doc_fallback_filenames = ["CLAUDE.md"]'},
         True),
        ("gemini", {"shop/GEMINI.md": RULE}, True),
        ("gemini", {"shop/GEMINI.md": RULE, GEMINI: '{"context": {"fileName": "A.md"}}'}, False),
        ("gemini", {"shop/AGENTS.md": RULE, GEMINI: '{"context": {"fileName": "AGENTS.md"}}'},
         True),
        ("opencode", {"shop/CLAUDE.md": RULE}, True),
        ("opencode", {"shop/CLAUDE.md": RULE, "shop/AGENTS.md": OTHER}, False),
        ("cursor", cursor_rule("alwaysApply: true"), True),
        ("cursor", cursor_rule("alwaysApply: false"), False),
        ("cursor", cursor_rule("description: Money"), False),
        ("copilot", {"shop/.github/copilot-instructions.md": RULE}, True),
    ],
)  # fmt: skip
def test_what_a_host_loads_at_the_start(loads, host, files, expected):
    assert loads(host, files) is expected


@pytest.mark.parametrize(
    ("host", "place", "expected"),
    [
        ("codex", {"reads": "api/a.py"}, False),
        ("codex", {"cwd": "api"}, True),
        ("codex", {"cwd": "web"}, False),
        ("claude", {"reads": "api/a.py"}, True),
        ("claude", {"reads": "web/a.py"}, False),
        ("claude", {"cwd": "api", "reads": "web/a.py"}, False),
    ],
)
def test_what_a_host_loads_of_a_subfolder(loads, host, place, expected):
    assert loads(host, {"shop/api/AGENTS.md": RULE}, **place) is expected


def test_codex_gets_a_subfolders_rule_when_it_edits_there(app, project, bring, write):
    bring(write("shop/api/AGENTS.md", "- Version the routes"))
    session = FakeSession(in_process(app), project, "codex")
    assert "Version the routes" in session.start() + session.write("api/a.py")


@pytest.mark.real_host
@pytest.mark.parametrize("host", ["claude", "codex", "gemini", "opencode", "copilot"])
@pytest.mark.parametrize("names", [["AGENTS.md"], ["AGENTS.md", "CLAUDE.md", "GEMINI.md"]])
def test_a_real_hosts_model_gets_each_rule_once(
    host, names, client, cuecard, home, project, user_home
):
    client.config_set("recall.model", "")
    cuecard("init", "--host", host, "--yes")
    words = {name: uuid.uuid4().hex[:8] + "ish" for name in names}
    for name, word in words.items():
        (project / name).write_text(f"- Keep the tone {word}\n")
        client.import_from(project / name)
    warm_up(home)
    sent = run_host(host, project=project, home=user_home, prompt="Hello").main[0].text
    counts = {name: len(re.findall(word, sent)) for name, word in words.items()}
    assert counts == dict.fromkeys(names, 1)
