import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from cuecard.cards.error_patterns import ErrorPattern, Output
from cuecard.shell.signatures import cause_lines, error_lines, signature


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (
            "src/a.c:3:10: fatal error: zlib.h: No such file",
            "b.c:41:2: fatal error: zlib.h: No such file",
        ),
        ("listen EADDRINUSE: in use :::3000", "listen EADDRINUSE: in use 127.0.0.1:8080"),
        (
            "2026-01-02T03:04:05Z ERROR timed out in 3.1s",
            "2027-11-12T13:14:15Z ERROR timed out in 50ms",
        ),
        ("zsh: command not found: jest", "bash: jest: command not found"),
        ("zsh:1: no matches found: app/[id]/a.tsx", "(eval):2: no matches found: --glob=*.go"),
        ("@shop/api:test: error: no database", "[test] error: no database"),
        (
            "UnicodeEncodeError: can't encode character '\\u2026' in position 7",
            "UnicodeEncodeError: can't encode characters in position 3-5",
        ),
        ("fatal: bad object 3fa9c01d", "fatal: bad object deadbeef1234"),
        ("bash: line 1: jest: command not found", "sh: 1: jest: not found"),
        ("E   KeyError: 'HOME' in C:\\a\\b", "KeyError: 'HOME' in /x/y"),
    ],
)
def test_same_error(one, other):
    assert signature(one) == signature(other) != ""


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("No module named 'yaml'", "No module named 'yaml_include'"),
        ("No module named 'psycopg'", "No module named 'psycopg2'"),
        ("Cannot find module 'react'", "Cannot find module 'react-dom'"),
        ("Cannot find module '@a/ui'", "Cannot find module '@a/db'"),
        ("fatal error: openssl/ssl.h: No such file", "fatal error: curl/curl.h: No such file"),
        ("error[E0432]: bad", "error[E0433]: bad"),
        ("exit code 137", "exit code 1"),
        ("错误：连接被拒绝", "错误：连接超时"),
    ],
)
def test_different_errors(one, other):
    assert ErrorPattern.of(one).matches(Output(f"before\n\x1b[31m{one}\x1b[0m\nafter"))
    assert not ErrorPattern.of(one).matches(Output(other))


def test_only_an_exact_pattern_needs_the_same_missing_file():
    example = "FileNotFoundError: No such file or directory: '/a/schema.json'"
    moved, another = Output(example.replace("/a/", "/b/c/")), Output(example.replace("schema", "x"))
    assert ErrorPattern.of(example).matches(another)
    assert ErrorPattern.of(example, exact=True).matches(moved)
    assert not ErrorPattern.of(example, exact=True).matches(another)


def test_a_traceback_is_matched_by_its_cause():
    example = "Traceback (most recent call last):\n  File \"a.py\", line 1\nKeyError: 'DB_URL'"
    assert cause_lines(error_lines(example)) == ["KeyError: 'DB_URL'"]
    assert ErrorPattern.of(example).matches(Output("FAILED t.py::test - KeyError: 'DB_URL'"))


@pytest.mark.parametrize(
    "output",
    [
        "Found 0 errors.\n3 passed in 0.1s",
        "Tests run: 4, Failures: 0, Errors: 0",
        "test_error.py::test_raises[ValueError: x] PASSED",
        "warning: could not find a README\nnpm warn deprecated error-ex",
        "test result: ok. 3 passed; 0 failed",
        "   Compiling thiserror v1.0.0\nuse std::error::Error;",
    ],
)
def test_clean_output_has_no_error_lines(output):
    assert error_lines(output) == []


def test_huge_output_keeps_its_first_and_last_errors():
    lines = error_lines("".join(f"error: number {n}\n" for n in range(200_000)))
    assert (lines[0], lines[-1]) == ("error: number 0", "error: number 199999")
    assert len(lines) <= 24


@seed(3)
@settings(max_examples=300, deadline=None, database=None)
@given(
    st.lists(st.sampled_from(["error: ", "\n", "/a", ":1", "\x1b[0m", " "]) | st.text(max_size=4))
)
def test_an_error_line_matches_the_output_it_came_from(pieces):
    output = "".join(pieces)
    for line in error_lines(output):
        pattern = ErrorPattern.of(line)
        if pattern.lines and line.isascii() and line.isprintable():
            assert pattern.matches(Output(output))
