"""A card without a written match gets the obvious ones from its own text."""

import json
import re

import pytest

from cuecard.briefing import api as briefing
from cuecard.editing import api as editing
from cuecard.exchange import api as exchange
from cuecard.learnings import api as learnings
from cuecard.schema.activity import Preview
from cuecard.schema.cards import CardEdit, Learn
from cuecard.schema.exchange import Import


@pytest.fixture
def load(app, user, tmp_path):
    """Import cards, which get the ids c0, c1 and so on."""

    def run(*cards):
        rows = [{"summary": card} if isinstance(card, str) else card for card in cards]
        path = tmp_path / "cards.jsonl"
        path.write_text("\n".join(json.dumps({"id": f"c{n}"} | r) for n, r in enumerate(rows)))
        exchange.import_from(app.call(user), Import(path=str(path)))

    return run


def ids(text):
    return re.findall(r"^\[(c\d+)\]", text, re.M)


def derived(app, user, cue):
    request = Preview(command=cue) if isinstance(cue, str) else Preview(file=cue[0], adds=cue[1])
    return [c.id for c in briefing.preview(app.call(user), request).cards if c.reason == "derived"]


@pytest.mark.parametrize(
    ("text", "fires", "stays_quiet"),
    [
        ("Use `uv add`, never `pip install`", "pip install x", "pip list"),
        ("don't use npm here, we use pnpm", "npm install", "ls node_modules"),
        ("Use `pnpm`, not npm or yarn.", "yarn add x", "pnpm add x"),
        ("Never use npm, pnpm is our tool", "npm ci", "pnpm ci"),
        ("Pull requests › Link the issue in each", "gh pr create", "gh pr list"),
        ("Run scripts/test.sh, which seeds the database", "pytest", "cat scripts/test.sh"),
        ("Never pass `--no-verify`", "git commit --no-verify", "git status"),
        ("`make deploy` needs the VPN", "make deploy", "make clean"),
        ("Commit messages must be plain sentences", "git commit -m x", "git log"),
        ("Do not edit `gen/schema.ts` by hand", ("gen/schema.ts", "x"), ("src/schema.ts", "x")),
        ("Avoid `console.log`", ("a.ts", "console.log(1)"), ("a.md", "console.log(1)")),
        ("Never use `any`", ("a.ts", "let a: any"), ("a.ts", "// any\nsay('any one')")),
        ("Python › Do not use `print()`", ("a.py", "print(1)"), ("a.go", "print(1)")),
        ("Tests should never sleep", ("tests/test_a.py", "x"), ("a.py", "x")),
        ("Checks › Run `cargo nextest run`", "cargo test", "cargo nextest run"),
        ("web/ › Never use `var`", ("web/a.js", "var a"), ("api/a.js", "var a")),
    ],
)
def test_the_text_says_when_a_card_comes(app, user, load, text, fires, stays_quiet):
    load(text)
    assert derived(app, user, fires) == ["c0"]
    assert derived(app, user, stays_quiet) == []


@pytest.mark.parametrize(
    ("text", "cue"),
    [
        ("Layout › `src/store/`: the storage layer", ("src/store/a.py", "x")),
        ("Work on a branch, and do not push straight to `main`", ("a.py", "def main():")),
        ("Undo › It copies files and does not use `git reset`", "git stash"),
        ("Undo › The tool never rewrites a commit", "git commit -m x"),
        ("Commands › `npm run lint` checks the style of all sources and docs", "npm run lint"),
        ("Keep the licence header in test.sh", "pytest"),
        ("Scripts › Start a script with `uv run <script>`", "uv run pytest"),
    ],
)
def test_a_passing_mention_calls_up_nothing(app, user, load, text, cue):
    load(text)
    assert derived(app, user, cue) == []


def test_a_written_match_replaces_the_derived_ones(app, user, load):
    load("Never run `pip install`")
    assert learnings.derived_matches(app.call(user), "c0").derived_matches == [
        "the command `pip install`"
    ]
    assert derived(app, user, "pip install x") == ["c0"]
    editing.edit(app.call(user), "c0", CardEdit(on_command=["conda"]))
    assert learnings.derived_matches(app.call(user), "c0").derived_matches == []
    assert derived(app, user, "pip install x") == []


@pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
def test_it_comes_once_never_on_a_read_and_why_marks_it(app, user, load, new_session, host):
    load("Do not edit `gen/schema.ts` by hand")
    session = new_session(host)
    assert not session.read("gen/schema.ts") + session.shell("cat gen/schema.ts")
    assert ids(session.write("gen/schema.ts")) == ["c0"]
    session.prompt("Go on")
    assert not session.write("gen/schema.ts", "more")
    given = [c for each in briefing.why(app.call(user)).deliveries for c in each.cards]
    assert [c.why for c in given] == ["has a derived match on an edit of gen/schema.ts"]


@pytest.mark.parametrize("host", ["claude", "gemini"])
def test_a_briefed_rule_is_recalled_at_its_act(app, user, new_session, host):
    card = learnings.learn(app.call(user), Learn(summary="Never run `pip install`")).id
    session = new_session(host)
    assert card in session.start() + session.prompt("Set it up")
    assert f"[{card}] rule from user: Never run" in session.shell("pip install x")


def test_guesses_are_capped_but_a_forbidden_command_still_comes(load, new_session):
    load(*(f"Keep `file{n}.py` sorted" for n in range(30)), "Never run `git reset --hard`")
    session, files, turns = new_session(), iter(range(30)), []
    for _ in range(4):
        session.prompt("Go on")
        turns.append(sum(len(ids(session.write(f"file{next(files)}.py"))) for _ in range(7)))
    assert turns == [4, 4, 4, 3]
    assert ids(session.shell("git reset --hard")) == ["c30"]


def test_a_guess_gives_way_to_a_written_match(load, new_session):
    load("Tests should never sleep", {"summary": "Name it well", "on_edit": [{"adds": "def "}]})
    assert ids(new_session().write("tests/test_a.py", "def test_a(): ...")) == ["c1"]
    assert ids(new_session().write("tests/test_a.py", "x = 1")) == ["c0"]


def test_show_marks_them_and_they_can_be_switched_off(client, cuecard):
    card = client.learn("Never run `pip install`").id
    assert "derived matches: the command `pip install`" in cuecard.run("show", card).stdout
    client.config_set("recall.derived_cap", "0")
    assert client.derived_matches(card).derived_matches == []
    assert "derived" not in [c.reason for c in client.preview(command="pip install x").cards]
