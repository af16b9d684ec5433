"""Properties of the parsers, on texts made of the pieces that mean something to them."""

import json
import os
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.parsers import PARSERS
from cuecard import markdown
from cuecard.errors import InvalidError
from cuecard.exchange.page_parts import without_comments
from cuecard.hosts.settings.jsontext import JsonFile
from cuecard.masking import excerpt, holds_secret, mask, mask_eagerly
from cuecard.shell import signatures

PIECES = [
    *" \n\n\t\ra1A.,:;=-_/\\|&<>()[]{}\"'`$#*@!?%+~密é\0",
    *("<a>", "</a>", "<!--", "-->", "```", "---\n", "- ", "> ", "1. ", "# ", "| a ", "|-|\n"),
    *("password", "API key: ", "TOKEN=", "x7Kq9ZpL2mVw", "curl ", "-u ", "-p", "://", "\x1b[0m"),
    *("Error: ", "a.py:12", "0x1f", "<<", "EOF", "$(", "${", "&&", "sudo ", "bash -c ", "cd "),
    *("sed -i ", "echo ", "*** Add File: ", "@@", "/*", "*/", "//", "<private>", "</private>"),
    *("<<<<<<< a\n", "=======\n", ">>>>>>> b\n", "summary", "Never "),
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)
EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", "150"))
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=EXAMPLES)


@seeded
@given(TEXTS)
def test_every_parser_reads_any_text_or_refuses_it(text):
    for parser in PARSERS.values():
        with suppress(InvalidError):
            parser(text)


@seeded
@given(TEXTS)
def test_masking_twice_changes_nothing_and_the_quick_check_misses_nothing(text):
    for level in (mask, mask_eagerly):
        assert level(level(text)) == level(text)
    assert holds_secret(text) or mask(text) == text


@seeded
@given(TEXTS, TEXTS)
def test_a_token_is_masked_whatever_surrounds_it(before, after):
    value = "Wd3Fq8Zr5Lb2Nc7Hj4Gs6Ae9Uy1Ok0TvXmPi"
    text = f"{before} ghp" + f"_{value} {after}"

    assert value[:9] not in mask(text) + excerpt(text)


@seeded
@given(TEXTS, st.integers(1, 999), st.integers(1, 999))
def test_a_signature_ignores_line_numbers(text, first, second):
    lines = [f"Error: src/a.py:{number}: {' '.join(text.split())}" for number in (first, second)]

    assert signatures.signature(lines[0]) == signatures.signature(lines[1])


@seeded
@given(TEXTS)
def test_blocks_are_in_order_and_hold_every_word(text):
    lines, blocks = text.split("\n"), markdown.blocks(text)
    covered = [line for block in blocks for line in range(block.start, block.end)]

    assert covered == sorted(set(covered))
    assert all(at in covered for at, line in enumerate(lines) if "password" in line)


@seeded
@given(TEXTS)
def test_taking_out_comments_keeps_the_line_numbers(text):
    page, _ = without_comments(text)

    pairs = zip(text.split("\n"), page.split("\n"), strict=True)
    assert all(line.endswith(rest) for line, rest in pairs)


@seeded
@given(TEXTS, TEXTS)
def test_editing_json_keeps_any_string_and_any_comment(value, comment):
    text = f'{{\n  /* {comment.replace("*/", "")} */\n  "a": {json.dumps(value)},\n}}\n'
    file = JsonFile(Path("settings.json"), text, "comments and trailing commas", None)

    file.put(("b",), value)
    assert (file.get(("a",)), file.get(("b",))) == (value, value)
    file.remove(("b",))
    assert file.text == text


def test_a_quote_keeps_its_unmarked_lines():
    [quote, heading] = markdown.blocks("> Quoted\n" + "and wrapped\n" * 30 + "# Next")

    assert (quote.start, quote.end, heading.title) == (0, 31, "Next")


@pytest.mark.parametrize("text", ['{"a": 1} /* open', '{"a": "open}'])
def test_what_is_never_closed_is_no_json(text):
    with pytest.raises(InvalidError):
        JsonFile(Path("settings.json"), text, "comments", None)
