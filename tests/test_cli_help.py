"""What a newcomer meets on the command line: help, near misses, short ids and refusals."""

import re
import shlex

import pytest
import typer
from typer.testing import CliRunner

from cuecard.cli import help
from cuecard.cli.main import app
from cuecard.clock import typed_expiry
from cuecard.errors import CuecardError
from cuecard.exchange.discovery import known_sources
from tests.support.cli_reference import commands_in
from tests.support.program import through_manager
from tests.support.sessions import FakeSession

ROOT = typer.main.get_command(app)


def run(*words):
    return CliRunner().invoke(app, words, prog_name="cuecard")


@pytest.fixture
def here(client, project, monkeypatch):
    """Runs a command in this process, and returns what it printed or its refusal."""
    client.config_set("recall.model", "")
    monkeypatch.chdir(project)

    def printed(*words):
        done = run(*words)
        if isinstance(done.exception, CuecardError):
            return str(done.exception)
        assert done.exit_code == 0, done.output
        return done.output

    return printed


@pytest.fixture
def cards(client, tmp_path):
    (file := tmp_path / "cards.csv").write_text(
        'id,summary,tags,on_command\nabc111,First,"ci,js",make\nabd222,Second,ci,\n12,Third,,\n'
    )
    client.import_from(file)


def test_every_page_has_an_example_that_parses_and_shows_no_type():
    for name, command in commands_in(ROOT):
        page = run(*name.split(), "--help").output
        assert not re.search(r"<\w|x>=|\w\.\.\.$", page.split("Example")[1], re.M), name
        assert help.examples(name), f"Add an example of `{name}` to guide.toml."
        for example in help.examples(name):
            assert f"  {example}\n" in page
            assert example.startswith(f"cuecard {name}")
            context = typer.Context(command)
            words = shlex.split(example)[1 + len(name.split()) :]
            given, rest, _ = command.make_parser(context).parse_args(words)
            assert rest == [], example
            assert all(given.get(each.name) for each in command.params if each.required), example


def test_the_first_page_puts_everyday_commands_first_in_whole_sentences():
    groups = dict(help.command_groups(ROOT))
    assert groups.pop("More") == [], "Give each command a group in guide.toml."
    page = " ".join(run("--help").output.split())
    assert page.index("Every day: status") < page.index("Set up:") < page.index("Roles:")
    assert all(f"{name} {text}" in page for rows in groups.values() for name, text in rows)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("search", "recall"),
        ("add", "learn"),
        ("remember", "learn"),
        ("lern", "learn"),
        ("LIST", "list"),
        ("scan", "history scan"),
        ("config rm", None),
        ("config reset", "config unset"),
        ("role list", "roles"),
        ("run strat", "run start"),
    ],
)
def test_a_wrong_command_suggests_the_right_one(typed, meant):
    done = run(*typed.split(), "x")
    assert done.exit_code == 2
    assert re.findall(r"mean `cuecard ([^`]+)`", done.output) == ([meant] if meant else [])


def test_help_is_a_command_too():
    assert run("help", "run", "start").output == run("run", "start", "--help").output


def test_the_start_of_an_id_is_enough(here, client, cards):
    assert here("show", "abc").startswith("[abc111] First")
    assert here("show", "[abd222]").startswith("[abd222]")
    assert "[abc111] First, [abd222] Second. Type more" in here("forget", "ab")
    assert "no card '1'" in here("forget", "1")
    assert "Saved" in here("learn", "Newer", "--supersedes", "abd")
    assert client.show("abd222").status == "superseded"
    started = client.run_start("Ship").id
    assert "Ship" in here("run", "finish", started[:4])


def test_forget_takes_several_or_none(here, client, cards, cuecard):
    assert "no card 'nope'" in here("forget", "abc", "nope")
    assert client.list().total == 3
    assert [card["id"] for card in cuecard("forget", "abc", "12")["cards"]] == ["abc111", "12"]
    assert [card.id for card in client.list().cards] == ["abd222"]


def test_list_filters_by_origin_and_tag(here, client, cards):
    client.learn("Mine", tags=["ci"])
    found = client.list(origin="import", tags=["CI"], limit=1)
    assert (found.total, len(found.cards)) == (2, 1)
    assert [card.summary for card in client.list(origin="user").cards] == ["Mine"]
    assert here("list", "--tag", "ci", "--tag", "js").splitlines()[1:] == [
        "abc111  imported  active  just now  First"
    ]


def test_status_why_and_stats_tell_what_was_delivered(here, client, cards, home, project):
    assert "last session: none yet" in here("status")
    client.learn("No force", on_command=["git push -f"], guard=True)
    client.run_start("Ship it")
    client.edit("abd222", status="draft")
    FakeSession(through_manager(home), project).shell("make")
    glance = " ".join(here("status").split())
    for part in ("3, with 1 rule and 1 guard", "to review: 1", "Ship it", "Claude Code, just now"):
        assert part in glance
    assert "Chosen: [abc111]" in here("why", "abc")
    assert here("why", "abd").startswith("[abd222] is draft")
    client.edit("abc111", feedback="helpful")
    assert re.search(r"abc111 +1 +1 +0 +First", here("stats"))


def test_a_value_and_an_override_can_be_unset(here, client, home):
    here("config", "set", "activity.days", "3")
    here("config", "set", "activity.days", "7", "--project")
    assert "keeps its own value, 7" in here("config", "unset", "activity.days")
    assert here("config", "unset", "activity.days", "--project") == "activity.days = 14\n"
    assert here("config", "unset", "activity.days", "--project") == "activity.days = 14\n"
    assert "no setting" in here("config", "unset", "activity.dais")
    with open(home.settings, "r+") as file:
        assert "activity" not in file.read()
        file.write("paused = True\n")
    assert "not valid TOML" in here("config", "list")


@pytest.mark.parametrize(
    ("words", "start"),
    [
        ("learn x --expires soon", "--expires: give a day such as"),
        ("learn x --expires 30", "--expires: give a day such as"),
        ("learn x --impact 2", "--impact: it should be at most 1."),
        ("learn ' '", "SUMMARY: it is empty"),
        ("learn x --guard", "--guard: it has nothing to stop"),
        ("learn x --check '{}'", "--check (type): it is missing; --check (target): it is missing"),
        ("learn x --on-edit '{}'", "--on-edit: an entry is empty"),
        (f"learn x --on-file {'a' * 501}", "--on-file: "),
        ("memory add --role r --focus f --keyword k --content c", "--title: it is empty"),
        ("memory add --role r --title t --focus f --content c", "--keyword: "),
        ("role add s --persona 'Be kind'", "--persona takes a file"),
        ("preview --adds x", "--adds: "),
        ("run checkpoint x --phase y", "--phase: "),
    ],
)
def test_a_refusal_names_what_was_typed(here, client, words, start):
    client.role_add("r", "Be kind")
    refusal = here(*shlex.split(words))
    assert refusal.startswith(start)
    assert not re.search(r"on_(command|file|error|edit)|_at\b|Input should", refusal)
    assert ("500" in refusal) == ("aaa" in words)


@pytest.mark.parametrize("span", ["2 weeks", "14 days", "in 2W", "+336h"])
def test_a_span_may_be_spelled_out(span):
    assert typed_expiry(span)[:13] == typed_expiry("2w")[:13]


def test_doctor_says_ok_for_nothing_that_is_off(here, client):
    client.config_set("capture.enabled", False)
    client.pause()
    states = {line.split()[1]: line.split()[0] for line in here("doctor").splitlines()}
    assert {states[name] for name in ("project", "embeddings", "capture")} == {"note"}


def test_a_note_in_a_paused_project_is_not_dropped_silently(client, home, project):
    client.pause()
    session = FakeSession(through_manager(home), project)
    assert (session.prompt("Fix the cart"), session.reply) == ("", {})
    assert session.prompt("remember: use pnpm") == ""
    assert "paused here, so nothing was saved" in session.reply["systemMessage"]
    assert client.list(status="all").total == 0


@pytest.mark.parametrize("text", ["@AGENTS.md\n", "# CLAUDE.md\n\nSee @AGENTS.md\n"])
def test_init_suggests_no_page_that_only_points_to_another(project, text):
    (project / "CLAUDE.md").write_text(text)
    (project / "AGENTS.md").write_text("- Use pnpm")
    assert [source.label for source in known_sources(project, {})] == ["AGENTS.md"]
