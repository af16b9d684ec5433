"""`on_edit` fires on what an edit adds, whichever way the edit is made."""

import pytest

from cuecard.briefing import api as briefing
from cuecard.editing import api as editing
from cuecard.errors import InvalidError
from cuecard.exchange import api as exchange
from cuecard.learnings import api as learnings
from cuecard.schema.activity import Preview
from cuecard.schema.cards import CardEdit, Learn
from cuecard.schema.exchange import Import
from tests.learnings.test_guards import denial
from tests.support.sessions import in_process

NO_ANY = [{"files": ["src/**/*.ts"], "adds": r":\s*any\b"}]
PATCH = "*** Begin Patch\n*** Update File: src/a.ts\n@@\n{}\n*** End Patch"


@pytest.fixture
def learn(app, user, project):
    (project / "src").mkdir()
    (project / "src/a.ts").write_text("let old: any\n")

    def save(on_edit, summary="Give it a real type", **more):
        return learnings.learn(app.call(user), Learn(summary=summary, on_edit=on_edit, **more)).id

    return save


def call(session, tool, **given):
    """Return all that the model gets before and after one tool call."""
    fields = {"tool_name": tool, "tool_input": given}
    before = session.event("PreToolUse", **fields)
    return before + session.event("PostToolUse", tool_response={}, **fields)


@pytest.mark.parametrize(("host", "tool"), [("claude", "Edit"), ("gemini", "replace")])
def test_a_replacement_fires_only_on_the_lines_that_it_adds(
    learn, project, new_session, host, tool
):
    card, session = learn(NO_ANY), new_session(host)
    file = {"file_path": str(project / "src/a.ts"), "old_string": "let old: any"}
    assert not call(session, tool, **file, new_string="let b = 1\nlet old: any")
    assert not session.read("src/a.ts")
    assert not session.write("README.md", "let b: any")
    assert card in call(session, tool, **file, new_string="let old: any\nlet b: any")


@pytest.mark.parametrize(
    ("host", "tool", "given"),
    [
        ("cursor", "Write", {"file_path": "src/b.ts", "content": "b: any"}),
        ("copilot", "create", {"path": "src/b.ts", "file_text": "b: any"}),
        ("copilot", "edit", {"path": "src/a.ts", "old_str": "a", "new_str": "b: any"}),
        ("opencode", "edit", {"filePath": "src/a.ts", "oldString": "a", "newString": "b: any"}),
        ("opencode", "apply_patch", {"patchText": PATCH.format("+b: any")}),
    ],
)
def test_the_other_hosts_edit_tools_fire_it(app, user, learn, project, host, tool, given):
    card, send = learn(NO_ANY), in_process(app)
    call = {
        "cursor": {"conversation_id": "s", "tool_name": tool, "tool_input": given},
        "copilot": {"sessionId": "s", "toolName": tool, "toolArgs": given},
        "opencode": {"input": {"tool": tool, "sessionID": "s", "callID": "1", "args": given}},
    }[host] | {"cwd": str(project)}
    is_plugin = host == "opencode"
    names = (
        ("tool.execute.before", "tool.execute.after")
        if is_plugin
        else ("preToolUse", "postToolUse")
    )
    assert card in "".join(send(host, call | {"hook_event_name": name}) for name in names)
    reasons = [c.reason for each in briefing.why(app.call(user)).deliveries for c in each.cards]
    assert reasons == ["edit"]


def test_a_patch_fires_on_neither_its_context_nor_what_it_removes(learn, new_session):
    card, session = learn(NO_ANY), new_session("codex")
    assert not call(session, "apply_patch", command=PATCH.format(" let old: any\n-x: any\n+y"))
    assert card in call(session, "apply_patch", command=PATCH.format("+let b: any"))


@pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
def test_rewriting_a_file_adds_only_what_it_lacked(learn, new_session, host):
    card, session = learn(NO_ANY), new_session(host)
    assert not session.write("src/a.ts", "let b = 1\nlet old: any\n")
    assert card in session.write("src/a.ts", "let b: any\nlet old: any\n")


@pytest.mark.parametrize(
    ("command", "fires"),
    [
        ("cat > src/b.ts <<'EOF'\nlet b: any\nEOF", True),
        ("cd src && cat <<EOF | tee -a a.ts\nlet old: any\nEOF", True),
        ("echo 'let b: any' >> src/a.ts", True),
        ("printf 'x\\nlet b: any\\n' > src/b.ts", True),
        ("sed -i 's/: string/: any/g' src/a.ts", True),
        ("sed -i '' -e 's|x|y|; s|: string|: any|' src/a.ts", True),
        ("sed -i '1i let b: any' src/a.ts", True),
        ("perl -pi -e 's/: string/: any/' src/a.ts", True),
        (f"apply_patch <<'EOF'\n{PATCH.format('+let b: any')}\nEOF", True),
        ("git apply <<EOF\n--- a/src/a.ts\n+++ b/src/a.ts\n@@ -1 +1 @@\n-x\n+b: any\nEOF", True),
        ("sed -i 's/: any/: string/' src/a.ts", False),
        ("grep ': any' src/a.ts", False),
        ("grep -n ': any' src/a.ts > src/b.ts", False),
        ("echo 'let b: any' > notes.txt; touch src/b.ts", False),
        ("echo 'let b: any' > /tmp/src/b.ts", False),
    ],
)
def test_a_plain_shell_write_is_an_edit(learn, new_session, command, fires):
    card = learn(NO_ANY)
    assert (card in new_session().shell(command)) == fires


@pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
def test_new_file_fires_only_where_there_was_none(learn, new_session, host):
    card = learn([{"new_file": True}])
    assert not new_session(host).write("src/a.ts")
    assert not new_session(host).shell("rm src/gone.ts; echo x > /tmp/scratch-of-no-project")
    assert card in new_session(host).write("src/b.ts")
    assert card in new_session(host).shell("cp src/a.ts src/b.ts")


def test_it_can_be_a_guard_among_thousands(app, learn, new_session):
    card = app.core.cards.require(learn(NO_ANY, guard=True, impact=0.1))
    others = [
        {"id": f"c{n}", "guard": False, "impact": 0.9, "on_edit": [{"adds": adds}]}
        for n in range(2000)
        for adds in ["let" if n % 2 else rf"\bname{n}\("]
    ]
    app.core.cards.put_many(type(card).model_validate(dict(card) | each) for each in others)
    assert "[c1234]" in new_session().write("src/b.ts", "name1234()")
    session = new_session()
    write = {"file_path": f"{session.cwd}/src/b.ts", "content": "let b: any"}
    session.event("PreToolUse", tool_name="Write", tool_input=write, tool_use_id="1")
    assert denial(session.reply).startswith(f"[{card.id}] rule from user: Give it a real type")
    session.event("PreToolUse", tool_name="Write", tool_input=write, tool_use_id="2")
    assert not denial(session.reply)


def test_a_changed_match_takes_effect_and_preview_shows_it(app, user, learn):
    def previewed(**cue):
        return [(c.id, c.reason) for c in briefing.preview(app.call(user), Preview(**cue)).cards]

    card = learn(NO_ANY)
    assert previewed(file="src/a.ts", adds="b: any") == [(card, "edit")]
    assert previewed(file="src/a.ts") == []
    editing.edit(app.call(user), card, CardEdit(on_edit=[{"adds": "^import"}]))
    assert previewed(file="src/a.ts", adds="b: any") == []
    assert previewed(file="src/a.ts", adds="x\nimport y") == [(card, "edit")]


@pytest.mark.parametrize(
    ("entry", "cause"),
    [({}, "empty"), ({"adds": "(?<=a)b"}, "RE2"), ({"files": ["../x"]}, "fits no file")],
)
def test_a_match_that_cannot_work_is_refused(learn, entry, cause):
    with pytest.raises(InvalidError, match=f"on_edit: .*{cause}"):
        learn([entry])


def test_a_briefed_rule_is_recalled_at_the_act_once_a_turn(learn, new_session):
    card, session = learn(NO_ANY), new_session("gemini")
    session.start()
    assert card in session.prompt("Add a field")
    assert card in session.write("src/b.ts", "b: any")
    assert not session.write("src/c.ts", "c: any")
    session.prompt("And another")
    assert card in session.write("src/d.ts", "d: any")


def test_a_written_match_reminds_of_a_rule_that_the_host_has_read(app, user, project, new_session):
    (project / "AGENTS.md").write_text("- Give things real types\n- Keep functions short\n")
    exchange.import_from(app.call(user), Import(path=str(project / "AGENTS.md")))
    cards = editing.list_cards(app.call(user)).cards
    card = next(card.id for card in cards if "types" in card.summary)
    editing.edit(app.call(user), card, CardEdit(on_edit=[{"adds": ": any"}]))
    session = new_session("codex")
    assert card not in session.start()
    assert not session.write("web/a.ts", "let a = 1")
    assert session.write("web/b.ts", "let b: any") == (
        f"[{card}] reminder from AGENTS.md, which you have read | Give things real types"
    )


@pytest.mark.parametrize(
    "given", ['{"files": ["*.ts"]}', '[{"files": ["*.ts"]}]', '{"files": "*.ts"}']
)
def test_the_option_takes_an_entry_or_a_list(cuecard, given):
    card = cuecard("learn", "Use the logger", "--on-edit", given)["id"]
    assert cuecard("show", card)["on_edit"] == [{"files": ["*.ts"], "adds": "", "new_file": False}]


def test_a_misspelt_part_is_named(learn):
    with pytest.raises(ValueError, match=r"'file' is no part of an edit match; use files, adds"):
        learn([{"file": "*.ts"}])
