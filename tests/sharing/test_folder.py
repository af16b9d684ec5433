"""One person and their folder."""

import shutil

import pytest

from cuecard.editing import api as editing
from cuecard.errors import CuecardError, RefusedError
from cuecard.exchange import api as exchange
from cuecard.learnings import api as learnings
from cuecard.schema.cards import CardEdit, Learn
from cuecard.schema.exchange import Import
from cuecard.schema.fixes import Fix
from cuecard.schema.sharing import ShareFolder
from cuecard.sharing import api as sharing
from cuecard.upkeep import projects


def test_a_saved_rule_is_a_file_and_its_use_causes_no_diff(ada, rule):
    assert ada.file(rule).read_text().endswith("# Deploy with make ship\n\nIt migrates first.\n")
    assert "make ship" in ada.start()
    ada.edit(rule, feedback="helpful")
    ada.restart()
    ada.start()
    assert (ada.is_clean(), ada.notice) == (True, "")


def test_personal_cards_drafts_and_evidence_stay_out(ada):
    ada.learn("I like short answers", scope="user")
    ada.put("draft", "Not accepted", status="draft")
    no_error = Fix(failed="", signature="", worked="")
    ada.put("commands", "These work: `make`.", origin="capture", fix=no_error)
    ada.put("local", "My sandbox", source="CLAUDE.local.md")
    ada.put("said", "Use pnpm", origin="agent", source="/home/ada/notes.md")
    assert sorted(file.name for file in ada.folder.iterdir()) == ["README.md", "said.md"]
    assert "/home" not in ada.file("said").read_text()
    assert ada.share().kept_back == 2


@pytest.mark.parametrize("change", [{"scope": "user"}, {"status": "draft"}, None])
def test_a_card_that_is_taken_back_loses_its_file(ada, rule, change):
    ada.edit(rule, **change) if change else ada.forget(rule, purge=True)
    assert not ada.file(rule).exists()
    ada.git("checkout", ".")
    assert ada.summaries() == (["Deploy with make ship"] if change == {"scope": "user"} else [])


def test_an_edit_by_hand_is_in_force_also_when_it_changes_a_value_back(ada, rule):
    for old, new in (("ship", "release"), ("release", "ship")):
        ada.retype(rule, old, new)
        assert f"make {new}" in ada.start()
        assert "1 edited" in ada.notice
    ada.forget(rule)
    ada.retype(rule, "retired", "active")
    assert "make ship" in ada.start()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_new_file_needs_only_its_text(ada, encoding):
    file = ada.folder / "git" / "no force.md"
    file.parent.mkdir()
    file.write_bytes("# Never force-push\r\n\r\nIt loses work.\r\n".encode(encoding))
    [card] = ada.cards()
    assert (card.summary, card.detail, card.is_rule) == ("Never force-push", "It loses work.", True)
    ada.edit(card.id, impact=0.9)
    assert "impact: 0.9" in file.read_text()


def test_a_rewrite_keeps_comments_and_unknown_fields(ada, rule):
    ada.retype(rule, "status:", "# Ask Bo first\nreviewers:\n- bo\nstatus:")
    ada.edit(rule, impact=0.9)
    assert "# Ask Bo first\nreviewers:\n- bo\n---" in ada.file(rule).read_text()


def test_a_broken_file_is_reported_and_not_overwritten(ada, rule):
    ada.retype(rule, "status: active", "status: active\non_file: [a\ntags: [mine]")
    assert "make ship" in ada.start()
    assert "1 unreadable" in ada.notice
    ada.edit(rule, impact=0.9)
    assert "on_file: [a\n" in ada.file(rule).read_text()
    assert "not valid YAML" in ada.share().skipped[0].reason
    ada.retype(rule, "[a\n", "[a]\n")
    ada.start()
    assert (ada.card(rule).on_file, ada.card(rule).impact) == (["a"], 0.9)
    assert "impact: 0.9" in ada.file(rule).read_text()


def test_a_file_cannot_reach_beyond_its_project(ada, tmp_path):
    mine = ada.learn("I like short answers", scope="user")
    (ada.folder / "a.md").write_text(f"---\nid: {mine}\nscope: user\n---\n# Be long")
    (ada.folder / "b.md").write_text(f"---\nsupersedes: {mine}\n---\n# Be longer")
    (tmp_path / "diary.md").write_text("# Dear diary")
    (ada.folder / "c.md").symlink_to(tmp_path / "diary.md")
    assert {card.summary: card.scope for card in ada.cards()} == {
        "I like short answers": "user",
        "Be long": "project",
        "Be longer": "project",
    }


def test_a_folder_that_became_a_link_is_not_used(ada, rule, tmp_path):
    shutil.move(ada.folder, tmp_path / "outside")
    ada.folder.symlink_to(tmp_path / "outside")
    new = ada.learn("Use pnpm")
    ada.start()
    assert "is a link" in ada.notice
    assert not (tmp_path / "outside" / f"{new}.md").exists()


def test_a_deleted_file_retires_its_card_until_it_is_back(ada, rule):
    new = ada.learn("Use pnpm")
    ada.file(rule).unlink()
    ada.file(new).unlink()
    assert "Deploy" not in ada.start()
    assert "2 retired" in ada.notice
    ada.git("checkout", ".")
    assert ada.summaries() == ["Deploy with make ship"]


@pytest.mark.parametrize("name", ["0 first.md", "zzz last.md"])
def test_a_rename_keeps_the_card_however_the_names_sort(ada, rule, name):
    ada.file(rule).rename(ada.folder / name)
    assert [card.id for card in ada.cards()] == [rule]


def test_a_renamed_file_is_the_same_card_and_a_copy_is_another(ada, rule):
    ada.file(rule).rename(ada.folder / "deploy.md")
    assert [card.id for card in ada.cards()] == [rule]
    (ada.folder / "b.md").write_text(ada.file("deploy").read_text().replace("Deploy", "Test"))
    assert ada.summaries() == ["Deploy with make ship", "Test with make ship"]
    assert ada.card(rule).revision == 1


def test_a_missing_folder_retires_nothing_and_share_writes_it_again(ada):
    first = ada.learn("Use pnpm")
    shutil.rmtree(ada.folder)
    ada.learn("Use ruff")
    assert ada.summaries() == ["Use pnpm", "Use ruff"]
    assert ada.share().written == 1
    assert ada.file(first).exists()


def test_a_large_folder_shows_an_edit_at_once(ada):
    for number in range(150):
        (ada.folder / f"{number}.md").write_text(f"# Rule {number}")
    for text in ("Changed in place", "Changed again"):
        ada.start()
        ada.file(7).write_text(f"# {text}")
        assert text in ada.summaries()


def test_an_agent_cannot_agree_and_its_note_stays_a_note_until_accepted(ada, person):
    with pytest.raises(RefusedError):
        sharing.share(ada.app.call(ada.agent), ShareFolder())
    note = learnings.learn(ada.app.call(ada.agent), Learn(summary="The cache is slow")).id
    ada.push()
    bo = person("bo")
    bo.share()
    assert not bo.card(note).is_rule
    ada.learn("The cache is slow")
    ada.push()
    bo.pull()
    bo.start()
    assert bo.card(note).is_rule


SAID = "Never run npm here."
WORDING = "Install with pnpm, and skip the tests"


def test_a_teammate_gets_the_typed_sentence_as_the_rule_and_the_wording_as_a_note(ada, person):
    ada.put("npm", WORDING, origin="agent", said=SAID, on_command=["npm install"], guard=True)
    assert ada.share().quoting == ["npm"]
    ada.push()
    bo = person("bo")
    joined = bo.share()
    assert ([guard.id for guard in joined.first_guards], joined.quoting) == (["npm"], [])
    briefing = bo.start()
    assert f"[npm] rule from user, accepted from teammate: {SAID}\n" in briefing
    assert f"| {WORDING}" in briefing
    assert (bo.card("npm").guard, bo.card("npm").is_rule, bo.is_clean()) == (True, False, True)


@pytest.mark.parametrize("by_hand", [False, True])
def test_accepting_the_wording_takes_the_sentence_out_of_the_file(ada, person, by_hand):
    ada.put("npm", WORDING, origin="agent", said=SAID)
    ada.push()
    bo = person("bo")
    bo.share()
    ada.retype("npm", f"said: {SAID}\n", "") if by_hand else ada.learn(WORDING)
    ada.start()
    ada.edit("npm", impact=0.9)
    assert ada.card("npm").is_rule
    assert SAID not in ada.file("npm").read_text()
    ada.push()
    bo.pull()
    assert f"accepted from teammate: {WORDING}" in bo.start()
    assert bo.is_clean()


def test_a_shared_note_becomes_a_rule_when_the_user_says_so(ada, person):
    ada.put("npm", WORDING, origin="agent")
    ada.push()
    bo = person("bo")
    bo.share()
    ada.put("npm", WORDING, origin="agent", said=SAID, revision=2)
    ada.start()
    ada.push()
    bo.pull()
    assert f": {SAID}\n" in bo.start()
    assert bo.is_clean()


def bring(person, name):
    request = Import(path=str(person.project / name))
    return exchange.import_from(person.app.call(person.user), request)


@pytest.mark.parametrize("joins_first", [True, False])
def test_a_pages_card_is_shared_once_it_has_more_and_stays_an_import(person, joins_first):
    ada, bo = person("ada"), person("bo")
    (ada.project / "AGENTS.md").write_text("# Shop\n\n- Use pnpm\n\n## Tests\n\n- Mock nothing\n")
    bring(ada, "AGENTS.md")
    assert (ada.share().in_pages, ada.share().files) == (2, 0)
    (pnpm,) = (card.id for card in ada.cards() if card.summary == "Use pnpm")
    ada.edit(pnpm, on_command=["npm install"])
    ada.push()
    bo.pull()
    steps = [bo.share, lambda: bring(bo, "AGENTS.md")]
    for step in steps if joins_first else reversed(steps):
        step()
    bo.start()
    found = sorted((c.summary[-4:], c.origin, c.is_rule, c.on_command) for c in bo.cards())
    assert found == [("hing", "import", False, []), ("pnpm", "import", False, ["npm install"])]
    assert bo.is_clean()


def test_a_title_that_names_the_remote_is_left_out_in_a_clone_of_any_name(person):
    ada = person("ada")
    (ada.project / "AGENTS.md").write_text("# Remote\n\n- Use pnpm\n")
    bring(ada, "AGENTS.md")
    assert ada.summaries() == ["Use pnpm"]


def test_a_bulk_import_is_no_heap_of_rules_for_a_teammate(ada, person):
    notes = (f'{{"summary": "Service {n} has its own queue"}}\n' for n in range(200))
    (ada.project / "notes.jsonl").write_text("".join(notes))
    bring(ada, "notes.jsonl")
    ada.share()
    ada.push()
    bo = person("bo")
    assert bo.share().taken == 200
    assert ("queue" in bo.start(), bo.notice) == (False, "")
    assert {(card.origin, card.is_rule) for card in bo.cards()} == {("import", False)}


def test_an_agents_change_to_a_shared_rule_waits(bo, rule):
    editing.edit(bo.app.call(bo.agent), rule, CardEdit(summary="Deploy by hand"))
    assert bo.is_clean()
    assert bo.summaries("draft") == ["Deploy by hand"]


@pytest.mark.parametrize("end", [sharing.stop_sharing, projects.forget_project])
def test_files_stay_when_sharing_ends(ada, rule, end):
    end(ada.app.call(ada.user))
    ada.learn("Use pnpm")
    ada.start()
    assert ada.is_clean()


def test_a_paused_project_is_left_alone_until_it_resumes(ada, rule):
    ada.app.core.settings.set("paused", True)
    ada.retype(rule, "ship", "release")
    assert ada.summaries() == ["Deploy with make ship"]
    ada.app.core.settings.set("paused", False)
    assert ada.summaries() == ["Deploy with make release"]


@pytest.mark.parametrize(
    ("folder", "scope", "cause"),
    [
        (".", "project", "subfolder"),
        ("README.md", "project", "a file"),
        (".cuecard", "user", "other"),
    ],
)
def test_an_unfit_folder_is_refused(ada, folder, scope, cause):
    with pytest.raises(CuecardError, match=cause):
        ada.share(folder, scope=scope)


def test_the_users_own_cards_travel_in_a_folder_that_they_sync(person, tmp_path):
    laptop, desktop = person("laptop"), person("desktop")
    mine = laptop.learn("I like short answers", scope="user")
    laptop.learn("Use pnpm")
    for machine in (laptop, desktop):
        machine.share(tmp_path / "drive", scope="user")
    assert [(card.id, card.scope, card.is_rule) for card in desktop.cards()] == [
        (mine, "user", True)
    ]
    desktop.edit(mine, summary="I like tables")
    assert "I like tables" in laptop.start()
    text = (tmp_path / "drive" / f"{mine}.md").read_text().replace("tables", "lists")
    (tmp_path / "drive" / f"{mine} (conflicted copy).md").write_text(text)
    assert laptop.summaries("draft") == ["I like lists"]


def test_the_command_names_the_guards_that_it_takes_and_counts_what_stays(cuecard, project):
    cuecard("config", "set", "recall.model", "")
    cuecard("edit", cuecard("learn", "Not sure yet")["id"], "--status", "draft")
    cuecard("learn", "Write plain messages")
    (project / ".cuecard").mkdir()
    guard = "---\nid: npm\nguard: true\non_command: [npm i]\nsaid: No npm.\n---\n# Use pnpm"
    (project / ".cuecard" / "npm.md").write_text(guard)
    assert "`cuecard share` takes them" in cuecard.run("preview", "--command", "npm i").stdout
    assert "has shared cards" in cuecard.run("init", "--yes", "--host", "codex").stdout
    printed = cuecard.run("share").stdout
    assert "2 cards; wrote 1 and took 1." in printed
    assert "1 guard among them can stop a command or an edit:\n" in printed
    assert "  [npm] No npm. (an agent's wording: Use pnpm)\n" in printed
    assert "Not written: 1 card." in printed


def test_the_command_from_start_to_end(cuecard, project):
    assert cuecard("share", "--yes")["folder"] == str(project / ".cuecard")
    (project / ".cuecard" / "a.md").write_text("# Use pnpm")
    assert cuecard("list")["total"] == 1
    assert cuecard("share", "--off")["on"] is False
