import pytest

from cuecard.cards.contradictions import contradictions
from cuecard.clock import system_clock
from cuecard.noticing.prompts import corrections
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
    ("one", "other", "expected"),
    [
        ("Use npm, not pnpm", "Use pnpm, not npm", True),
        ("Use npm for installs", "Use pnpm for installs", True),
        ("Use npm here", "Never use npm here, use pnpm", True),
        ("Always squash commits before merging", "Never squash commits before merging", True),
        ("The dev server runs on port 3000", "The dev server runs on port 8080", True),
        ("Never use npm, use pnpm", "Use pnpm, not npm", False),
        ("Run tests before a commit", "Run lint before a commit", False),
        ("Use ruff for linting", "Use pytest for tests", False),
        ("Never commit secrets", "Commit small changes often", False),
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
