"""A skill's header means the same in `roles.dir` and in an import."""

import pytest

from cuecard.exchange.parsing import split_page
from cuecard.roles.skill_text import parse_skill


@pytest.mark.parametrize(
    ("written", "keywords"),
    [
        ('["a, b", c]', ["a, b", "c"]),
        ("\n  - 'a, b'\n  - c", ["a, b", "c"]),
        ("a, b; c", ["a", "b", "c"]),
        ("[退款，退货]", ["退款", "退货"]),
        ("[no, 0123]\n# a comment", ["no", "0123"]),
    ],
)
def test_keywords_are_the_same_in_a_skill_and_a_memory(bring, write, stored, written, keywords):
    page = f"---\nkeywords: {written}\n---\n"
    write("Role/persona.md", "A persona")
    write("Role/skills/s.md", f"{page}# Skill")
    bring(write("Role/memory/recent/m.md", f"{page}# Memory").parents[2])
    assert parse_skill(page, "s").keywords == keywords
    assert [stored()[name].keywords for name in ("Skill", "Memory")] == [keywords, keywords]


@pytest.mark.parametrize("title", ["Fix: issue #4", "[WIP] Refunds", '"A" or "B"', "*.ts"])
def test_a_title_that_is_not_yaml_is_taken_as_written(title):
    page = f"---\ntitle: {title}\n---\nBody"
    assert parse_skill(page, "file").title == split_page(page, loose=True)[0]["title"] == title
