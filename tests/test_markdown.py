import pytest

from cuecard import markdown
from cuecard.errors import InvalidError

PAGE = """Title
=====
- one
  - nested
- two

````md
```
# code
```
````
| a |
|---|
| b |

1. first
2. second
"""


def test_blocks_have_their_kinds_and_lines():
    assert [(block.kind, block.start, block.end) for block in markdown.blocks(PAGE)] == [
        ("heading", 0, 2),
        ("item", 2, 4),
        ("item", 4, 6),
        ("code", 6, 11),
        ("table", 11, 14),
        ("steps", 15, 17),
    ]


def test_paragraphs_are_found_at_any_depth_and_never_in_code():
    assert markdown.paragraphs(PAGE) == [
        *("Title\n=====", "- one", "  - nested", "- two"),
        *("| a |", "| b |", "1. first", "2. second"),
    ]


@pytest.mark.parametrize(
    "code", ["~~~\n```\ncode\n~~~", "````\n```\ncode\n````", "- ```\n  code\n  ```"]
)
def test_only_its_own_fence_ends_code(code):
    assert markdown.without_fenced_code(f"before\n{code}\nafter").split() == ["before", "after"]


def test_prose_between_two_rules_is_no_header():
    page = "---\nJust words\n---\nMore"
    assert markdown.front_matter(page) == ({}, page)


@pytest.mark.parametrize(
    ("page", "cause"),
    [
        ("---\ntitle: x\nBody", "no end"),
        ("---\nglobs: *.ts\n---\n", "not valid YAML"),
        ("---\na: " + "[" * 100 + "\n---\n", "nested"),
    ],
)
def test_a_broken_header_is_refused_with_its_cause(page, cause):
    with pytest.raises(InvalidError, match=cause):
        markdown.front_matter(page)
