"""Finds the text that people will read in a file: its strings, messages or paragraphs."""

import html
import re
from collections.abc import Iterable, Iterator, Sequence

from cuecard.markdown import paragraphs, split_front_matter
from cuecard.schema.reactions import Trigger
from cuecard.wordlists import word_set

_PROSE = word_set("md markdown mdx rst adoc asciidoc")
_MARKUP = word_set(
    "html htm jsx tsx vue svelte astro jinja jinja2 j2 njk hbs handlebars mustache ejs erb haml"
    " twig liquid cshtml razor tmpl gohtml heex xaml"
)
_CATALOGUES = word_set("po pot ftl arb strings xliff xlf resx")
_DATA = word_set("json yaml yml toml properties xml ini js ts php")
_CODE = word_set(
    "py js mjs cjs jsx ts tsx vue svelte go rs java kt scala swift rb php cs c h cc cpp hpp ex exs"
    " dart lua sh bash"
)
_LOCALE_NAMES = word_set("locale locales i18n l10n lang langs translations messages strings en")
_NOT_FOR_PEOPLE = word_set(
    "node_modules vendor dist build target venv site-packages coverage htmlcov test tests"
    " __tests__ spec fixtures testdata __snapshots__"
)
_AGENT_FILES = word_set("agents.md claude.md claude.local.md gemini.md skill.md memory.md")
_TEST_FILE = re.compile(r"^test_|^conftest\.|[._-](test|spec|stories|min)\.")

# Every repeat is bounded, so that no file can stall the manager.
_STRING = re.compile(
    r""""((?:[^"\\\n]|\\.){0,600})"|(?<!\w\w\w)'((?:[^'\\\n]|\\.){0,600})'|`([^`]{0,600})`"""
)
_BETWEEN_TAGS = re.compile(
    r"<(?:/?[A-Za-z][^<>]{0,600}(?:=>[^<>]{0,600}){0,5})?(?<!=)>([^<>]{2,2000})(?=<)"
)
_INLINE_TAG = re.compile(r"</?(?:b|i|em|strong|code|kbd|br)\s?/?>")
_STATEMENT = re.compile(r"\{%[^%]{0,600}%\}|\{#[^#]{0,600}#\}|<%[^%]{0,600}%>")
_UNSEEN_TAG = re.compile(r"<(script|style)\b|<!--")
_SHOWN_ATTRIBUTE = re.compile(
    r"(?:placeholder|title|alt|label|tooltip|text|message|description|caption|heading)"
    r"""\s{0,3}[=:]\s{0,3}\{?(?:"([^"\n]{2,600})"|'([^'\n]{2,600})')""",
    re.I,
)
_EXPRESSION = re.compile(r"\{\{[^{}]*\}\}|\$?\{[^{}]*\}")
_LOOKS_LIKE_CODE = re.compile(r"[{}]|=>|&&|\|\||==|^\s*[)\],;(=]|\w\(|;\s*$|\b(const|let) \w+ =")
_ASSIGNED = re.compile(
    r"""^[ \t]{0,80}["']?[\w.-]{1,200}["']?[ \t]{0,9}(?:=>|[:=])[ \t]*(.+)$""", re.M
)
_RAISES = re.compile(
    r"\b(?:raise|throw|panic|bail|abort|die|fatal|eprintln|stderr|exit)\b"
    r"|Error|Exception|\berror\w{0,9}\b|\bErr\(|\bFatal|anyhow!|>&2"
)
_CONTINUES = ("(", ",", "+", "\\", '"', "'", "{")
_LONGEST_LINE = 2000


def triggers_for(place: str, allowed: Sequence[Trigger]) -> list[Trigger]:
    """Return the `allowed` triggers that watch a file, given by its path from the root."""
    *folders, name = place.lower().split("/")
    stem, _, extension = name.rpartition(".")
    if name in _AGENT_FILES or _TEST_FILE.search(name):
        return []
    if any(folder in _NOT_FOR_PEOPLE or folder.startswith(".") for folder in folders):
        return []
    in_docs = not {"doc", "docs"}.isdisjoint(folders)
    watching = {
        "docs": extension in _PROSE
        or name in ("readme", "readme.txt")
        or (in_docs and extension == "txt"),
        "copy": extension in _MARKUP or _is_catalogue(folders, stem, extension),
        "errors": extension in _CODE,
    }
    return [trigger for trigger in dict.fromkeys(allowed) if watching.get(trigger)]


def pieces_of(trigger: Trigger, place: str, text: str) -> list[str]:
    """Return the pieces of a file's text that the trigger asks about, in order."""
    *folders, name = place.lower().split("/")
    stem, _, extension = name.rpartition(".")
    found: Iterable[str]
    if trigger == "docs":
        found = paragraphs(split_front_matter(text)[1])
    elif trigger == "errors":
        found = _error_messages(text)
    elif _is_catalogue(folders, stem, extension) and not text.lstrip().startswith("<"):
        found = _catalogue_values(text)
    else:
        found = _markup_text(text, has_scripts=extension in _CODE)
    return list(dict.fromkeys(piece for piece in map(str.strip, found) if _has_words(piece)))


def _is_catalogue(folders: list[str], stem: str, extension: str) -> bool:
    # `messages.ts` and `strings.js` are as often plain code.
    names = folders if extension in _CODE else [*folders, stem]
    named = not _LOCALE_NAMES.isdisjoint(names)
    return extension in _CATALOGUES or (extension in _DATA and named)


def _has_words(text: str) -> bool:
    return sum(map(str.isalpha, _EXPRESSION.sub("", text))) >= 2


def _error_messages(text: str) -> Iterator[str]:
    """Yield the sentences in each statement that raises or reports an error."""
    lines = [line.strip() for line in text.split("\n") if len(line) < _LONGEST_LINE]
    number = 0
    while number < len(lines):
        statement = [lines[number]]
        number += 1
        code = _STRING.sub('""', statement[0])
        if code.startswith(("#", "//", "*", "/*", '""', "class ", "def ")):
            continue
        if _RAISES.search(code) or re.search(r"""["']error["']\s*:""", statement[0]):
            while number < len(lines) and len(statement) < 8 and _goes_on(statement):
                statement.append(lines[number])
                number += 1
            yield " ".join(s.strip() for s in _strings("\n".join(statement)) if _is_phrase(s))


def _goes_on(statement: list[str]) -> bool:
    code = _STRING.sub("", " ".join(statement))
    return code.count("(") > code.count(")") and statement[-1].endswith(_CONTINUES)


def _markup_text(text: str, *, has_scripts: bool) -> Iterator[str]:
    visible = _INLINE_TAG.sub(" ", _without_unseen(text))
    # A template's statements part its text as tags do, and it may have no tags at all.
    visible = visible if has_scripts else f"<x>{_STATEMENT.sub('<x>', visible)}<x>"
    for between in _BETWEEN_TAGS.findall(visible):
        words = html.unescape(" ".join(between.split()))
        if not _LOOKS_LIKE_CODE.search(_EXPRESSION.sub("", words)):
            yield words
    for double, single in _SHOWN_ATTRIBUTE.findall(text):
        yield html.unescape(double or single)
    for line in text.split("\n") if has_scripts else ():
        if len(line) < _LONGEST_LINE and not re.match(r"\s*(//|/?\*|import )|.*console\.", line):
            yield from (s for s in _strings(line) if s[:1].isupper() and _is_phrase(s))


def _without_unseen(text: str) -> str:
    kept, position = [], 0
    while opening := _UNSEEN_TAG.search(text, position):
        kept.append(text[position : opening.start()])
        closing = f"</{opening[1]}>" if opening[1] else "-->"
        end = text.find(closing, opening.end())
        position = len(text) if end < 0 else end + len(closing)
    return "".join([*kept, text[position:]])


def _catalogue_values(text: str) -> Iterator[str]:
    for line in text.split("\n"):
        if line.lstrip().startswith(("#", "//", "/*", "import ")):
            continue
        values = [
            _unescaped(found)
            for found in _STRING.finditer(line)
            if not line[found.end() : found.end() + 9].lstrip().startswith((":", "="))
        ]
        bare = _ASSIGNED.match(line)
        yield from [bare[1]] if bare and bare[1][0] not in "\"'`{[|>" else values


def _strings(text: str) -> Iterator[str]:
    return map(_unescaped, _STRING.finditer(text))


def _unescaped(found: re.Match[str]) -> str:
    text = found[1] or found[2] or found[3] or ""
    return re.sub(r"""\\(["'\\])""", r"\1", text.replace("\\n", " "))


def _is_phrase(text: str) -> bool:
    """Return True for several words, or for text in a script that has no spaces."""
    return _has_words(text) and (" " in text.strip() or not text.isascii())
