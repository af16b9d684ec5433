import pytest

from cuecard.exchange.discovery import known_sources
from cuecard.exchange.molecule import memory_folders

PAGE = """# CLAUDE.md
<!-- not for the model -->
@docs/style.md

## Never
- push to main
- edit generated files,
  such as the schema
  - run `make schema` instead

## Testing
Run the suite so:

```sh
# not a heading

- not an item
```

Before a release:
- update the changelog

## Deploying
1. Build.
2. Upload.
"""


def test_a_page_is_split_into_rules_that_keep_their_context(bring, write, stored):
    report = bring(write("shop/CLAUDE.md", PAGE))
    assert {summary: card.detail for summary, card in stored().items()} == {
        "Never › push to main": "",
        "Never › edit generated files, such as the schema": "- run `make schema` instead",
        "Testing › Run the suite so:": "```sh\n# not a heading\n\n- not an item\n```",
        "Testing › Before a release › update the changelog": "",
        "Deploying › 1. Build.": "2. Upload.",
    }
    assert report.notes[0].where == "CLAUDE.md, line 3"


def test_lists_are_read_as_people_type_them(bring, write, stored):
    page = "<rules>\n• Be brief\n-\xa0Be kind\n\n1. Build\n  - with make\n2. Ship\n\nTag it.\n---\n"
    bring(write("shop/AGENTS.md", page))
    assert {summary: card.detail for summary, card in stored().items()} == {
        "Be brief": "",
        "Be kind": "",
        "1. Build": "- with make\n2. Ship",
        "Tag it.": "",
    }


def test_globs_and_folders_become_file_matches(project, bring, write, stored, new_session):
    write(
        "shop/.cursor/rules/ui.mdc",
        "---\nglobs: *.{ts,tsx}, web/**, !*.d.ts\n---\nNo default exports.",
    )
    write("shop/.cursor/rules/all.mdc", "---\nglobs: **/*\nalwaysApply: true\n---\nBe brief.")
    write("shop/.claude/rules/sql.md", '---\npaths:\n  - "db/**/*.sql"\n---\nName constraints.')
    write("shop/api/AGENTS.md", "Version the routes.")
    write("shop/node_modules/x/AGENTS.md", "Not ours.")
    bring(project)
    assert {summary: card.on_file for summary, card in stored().items()} == {
        "No default exports.": ["*.{ts,tsx}", "web/**", "!*.d.ts"],
        "Be brief.": [],
        "Name constraints.": ["db/**/*.sql"],
        "Version the routes.": ["api/**"],
    }
    assert "No default exports" in new_session().read("src/cart.tsx")


def test_a_host_is_not_given_what_its_own_file_still_holds(bring, write, new_session):
    file = write("shop/CLAUDE.md", "## Money\n- Totals use **Decimal**\n- Prices include VAT\n")
    bring(file)
    assert "Decimal" not in new_session("claude").start()
    assert "Decimal" in new_session("codex").start()
    file.write_text("## Prices\n* Prices\n  include VAT.\n")
    assert "VAT" not in new_session("claude").start()
    file.unlink()
    assert "VAT" in new_session("claude").start()


@pytest.mark.parametrize("claude_md", ["@AGENTS.md", "- Totals use Decimal"])
def test_a_rule_that_two_files_share_is_kept_from_both_hosts(bring, write, new_session, claude_md):
    write("shop/CLAUDE.md", claude_md)
    bring(write("shop/AGENTS.md", "- Totals use Decimal"))
    sessions = [new_session(host) for host in ("claude", "codex", "gemini")]
    given = {each.host: "Decimal" in each.start() + each.prompt("go on") for each in sessions}
    assert given == {"claude": False, "codex": False, "gemini": True}


def test_a_few_common_words_in_another_file_hold_no_rule(bring, write, new_session):
    write("shop/CLAUDE.md", "You may use floats in tests.")
    bring(write("shop/AGENTS.md", "## Never\n- use floats"))
    assert "Never › use floats" in new_session("claude").start()


def test_a_folder_with_two_tools_memory_says_so(project, bring, write):
    write("shop/.trw/learnings/entries/a.yaml", "summary: From TRW")
    write("shop/AGENTS.md", "- From a page")
    report = bring(project)
    assert (report.sample, "--from instructions" in report.notes[0].reason) == (["From TRW"], True)


def test_claude_gets_the_part_of_its_memory_index_that_it_does_not_load(
    project, user_home, bring, write, new_session
):
    folder = memory_folders(str(user_home / ".claude"), str(project))[0]
    write(f"{folder}/MEMORY.md", "- Early fact" + "\n" * 210 + "- Late fact\n")
    bring(folder)
    briefing = new_session().start()
    assert ("Early fact" in briefing, "Late fact" in briefing) == (False, True)


def test_sources_are_found_at_their_usual_places(project, user_home, write, tmp_path):
    assert known_sources(project, {}) == []
    write("shop/.trw/memory/memory.db", "")
    write("shop/src/x.py", "")
    write("shop/AGENTS.md", "")
    (project / "CLAUDE.md").symlink_to("AGENTS.md")
    write("moved/claude-mem.db", "")
    write(user_home / ".molecule/cron-learnings.jsonl", "")
    write(f"{memory_folders(str(user_home / '.claude'), str(project))[0]}/MEMORY.md", "")
    found = known_sources(project / "src", {"CLAUDE_MEM_DATA_DIR": str(tmp_path / "moved")})
    formats = ["trw", "claude-mem", "claude-memory", "molecule", "instructions"]
    assert [source.format for source in found] == formats
