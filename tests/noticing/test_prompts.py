import pytest

from cuecard.cards.contradictions import contradictions
from cuecard.clock import system_clock
from cuecard.noticing.prompts import corrections, remembered, statements
from cuecard.schema.cards import Card


@pytest.mark.parametrize(
    ("prompt", "rule"),
    [
        ("never use npm here, use pnpm", "never use npm here, use pnpm"),
        (
            "No, don't use pip in this repo. Use uv. Now go on.",
            "don't use pip in this repo. Use uv.",
        ),
        (
            "Fix it. From now on, run ruff before you commit",
            "From now on, run ruff before you commit",
        ),
        ("Please always squash commits", "always squash commits"),
        ("we don’t use default exports", "we don't use default exports"),
    ],
)
def test_standing_corrections(prompt, rule):
    assert corrections(prompt) == [rule]


@pytest.mark.parametrize(
    "prompt",
    [
        "Never mind, use the other file",
        "Why does it always use npm?",
        "Always fails on Tuesdays",
        "I never use that flag myself",
        "Don't commit yet",
        "don't touch the tests",
        "run the tests in this repo",
        "Always run just the fast tests for now",
        "never do that",
        "The guide says:\n```\nNever use npm here\n```",
        "> Always use tabs here\nIs that so",
        "Always use tabs. " + "Pasted text. " * 200,
    ],
)
def test_other_prompts_hold_no_correction(prompt):
    assert corrections(prompt) == []


@pytest.mark.parametrize(
    "prompt",
    [
        "put that in AGENTS.md please",
        "can you write this down so it sticks?",
        "worth recording as a lesson, I think",
        "Recuerda que los tests van en spec/",
        "Merk dir das bitte",
        "AGENTS.md should cover this",
        "persist both of those, then carry on",
        "pon esto en el CLAUDE.md",
        "document the steps so we can repeat them",
        "Some detail. " * 50 + "Put that in AGENTS.md. " + "More detail. " * 50,
        "把这条加到 CLAUDE.md 里",
        "запомни это",
        "覚えておいて",
    ],
)
def test_requests_to_save(prompt):
    assert [statement.asks_to_save for statement in statements(prompt)] == [True]


@pytest.mark.parametrize(
    "prompt",
    [
        "we don't mock the database",
        "I already told you the lockfile is off limits",
        "whenever you touch the schema, regenerate the client",
        "no emojis in commit messages please",
        "didnt we agree on tabs?",
        "the vendor folder is not to be touched",
        "snapshots shouldn't be edited",
        "use the logger, not console.log",
        "tests should be table driven",
        "our target is ES2019 so optional chaining is out",
        "ask me before installing anything",
        "Nunca hagas push a main",
        "Désormais, utilise pnpm",
        "以后提交前先跑测试",
        "앞으로 커밋 메시지는 영어로 써줘",
    ],
)
def test_rules_in_other_phrasings_and_languages(prompt):
    assert [statement.asks_to_save for statement in statements(prompt)] == [False]


@pytest.mark.parametrize(
    "prompt",
    [
        "commit and push",
        "can you check the logs again?",
        "I can't remember where the config is",
        "it always returns null",
        "don't commit yet",
        "what does CLAUDE.md contain?",
        "read AGENTS.md and then start",
        "修复这个测试",
        "<private>Never use the root password. It is hunter2</private>",
    ],
)
def test_ordinary_prompts_are_not_noticed(prompt):
    assert statements(prompt) == []


@pytest.mark.parametrize(
    ("prompt", "note"),
    [
        ("remember: one. Two\nthree", "one. Two\nthree"),
        ("Remember that staging is read-only. Now fix the build.", "staging is read-only."),
        ("Please remember that we dropped npm. Use pnpm.", "we dropped npm. Use pnpm."),
        ("Remember that bug we fixed in May", None),
        ("Remember that staging was slow?", None),
        ("Remember that staging is down today", None),
        ("I remember that it worked", None),
    ],
)
def test_notes_to_remember(prompt, note):
    assert remembered(prompt) == note


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("Use npm, not pnpm", "Use pnpm, not npm", True),
        ("Use npm for installs", "Use pnpm for installs", True),
        ("Use npm here", "Never use npm here, use pnpm", True),
        ("Always squash commits before merging", "Never squash commits before merging", True),
        ("The dev server runs on port 3000", "The dev server runs on port 8080", True),
        ("Use pnpm, never npm", "From now on use npm for installs", True),
        ("Install with pnpm; never use npm", "Actually, use npm from now on", True),
        ("Use pnpm for packages, not npm", "We use npm now, not pnpm", True),
        ("Use pnpm here", "Stop using pnpm, use bun", True),
        ("Use tabs for indentation", "From now on use 4 spaces for indentation", True),
        ("Never push to main. Open a PR.", "You can push directly to main now", True),
        ("don't use pip, we use uv in this project", "we switched back, use pip not uv", True),
        ("Prefer rebase over merge", "Prefer merge over rebase", True),
        ("Never push to main", "Run the tests before you push to main", False),
        ("Never push to main", "Don't push to main, open a PR", False),
        ("Never use npm for installs", "Use npm to publish", False),
        ("Use the logger for output", "Use the cache for lookups", False),
        ("Never use npm, use pnpm", "Use pnpm, not npm", False),
        ("Run tests before a commit", "Run lint before a commit", False),
        ("Use ruff for linting", "Use pytest for tests", False),
        ("Never commit secrets", "Commit small changes often", False),
        ("Session phase events › Turn starts", "Session phase events › No turn ends", False),
        ("Shop git work tips › A › Sign tags", "Shop git work tips › B › Never sign in", False),
        ("Shop › Git › Squash feature commits", "Shop › PRs › Never squash feature commits", True),
    ],
)
def test_contradictions(one, other, expected):
    now = system_clock()
    cards = [Card(id="a", summary=text, created_at=now, updated_at=now) for text in (one, other)]
    assert bool(list(contradictions(cards))) is expected


@pytest.mark.parametrize(
    "pasted", ["~~~\n{}\n~~~", "````\n```\n{}\n```\n````", "It says: ```{}```", "See ```\n{}\n```"]
)
def test_a_rule_in_fenced_code_is_not_the_users(pasted):
    prompt = pasted.format("Never use tabs.") + "\nAlways run the linter."
    assert corrections(prompt) == ["Always run the linter."]
