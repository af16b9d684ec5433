"""Removes secrets from text before it reaches a disk, a log or another machine."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any

import re2

from cuecard.masking.private import has_patterns, pattern_spans, without_private

__all__ = [
    "EXCERPT_CHARS",
    "MASK",
    "excerpt",
    "holds_secret",
    "mask",
    "mask_all",
    "mask_eagerly",
    "without_colour",
    "without_private",
]

MASK = "[masked]"
EXCERPT_CHARS = 500

_TOKENS = (
    r"(?:sk|rk|pk)[-_](?:ant-|proj-|live_|test_|or-|svcacct-)[\w-]{16,}",
    r"sk-[A-Za-z0-9_-]*[A-Za-z0-9]{20,}[\w-]*",
    r"gh[pousr]_[A-Za-z0-9]{20,}",
    r"github_pat_\w{20,}",
    r"gl(?:pat|rt|dt)-[\w-]{16,}",
    r"(?:AKIA|ASIA)[0-9A-Z]{16}",
    r"AIza[\w-]{30,}",
    r"ya29\.[\w-]{20,}",
    r"GOCSPX-[\w-]{20,}",
    r"(?:xox[abeprs]|xapp)-[\w-]{10,}",
    r"(?:hf|npm|gsk|r8|r8_mcp|whsec|shpat|dop_v1|lin_api|sbp|cct)_[A-Za-z0-9]{24,}",
    r"xai-[A-Za-z0-9]{32,}",
    r"pypi-Ag[\w-]{30,}",
    r"hv[sb]\.[\w-]{24,}",
    r"SG\.[\w-]{16,}\.[\w-]{16,}",
    r"eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*",
)
_NAME = (
    r"(?:password|passwd|passphrase|secret|token|credentials?|"
    r"(?:api|access|secret|private|account|signing|encryption|master|license)[_-]?key)"
)
_IN_COMMAND = r"\b[^\n|;&]*\s"

# Group 1 of each rule is the secret. These are secrets by their form alone.
_BY_FORM = (
    # A key that was cut short has no end line, and is masked anyway.
    r"(-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----"
    r"(?:(?s:.*?)-----END [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----|(?:\s*[\w+/=\\]{16,})*))",
    # In pasted JSON or a URL, a token may follow an escape that ends in a letter or digit.
    rf"(?:\b|_|\\[nrt]|%[0-9A-Fa-f]{{2}})({'|'.join(_TOKENS)})",
    r"hooks\.slack\.com/services/([\w/]{20,})",
)
# These are secrets by their place, unless the value is plainly a placeholder or code.
_BY_PLACE = (
    r"://[^\s/:@]*:([^\s/]+|\d*[^\s\d/][^\s@]*)@",
    r"://([A-Za-z0-9_-]{32,})@",
    r"(?i)\bauthorization[\"']?\s*[:=]\s*[\"']?(?:bearer|basic|token)\s+([\w.~+/=-]{8,})",
    rf"\bcurl{_IN_COMMAND}(?:-u|--user)[ =][\"']?[^\s:]+:([^\s\"']+)",
    r"\bmysql(?:dump|admin)?\s(?:[^\n|;&]*\s)?-p[\"']?([^\s\"':]{4,})(?:[\s\"']|$)",
    rf"\b(?:sshpass\s+-p|docker login{_IN_COMMAND}-p|redis-cli{_IN_COMMAND}-a)\s+[\"']?([^\s\"']+)",
    r"(?:PASSWORD|PASSWD|PASSPHRASE|_PWD|_PASS)=[\"']?([^\s\"']{3,})",
    r"(?i)(?:password|passwd|passphrase)[\"']?\s*[:=]\s*[\"']([^\n\"']{4,})[\"']",
    r"(?i)(?:\bpassword|\bpasswd)=([^\s\"'&,()]{4,})",
)
# These also fit prose (`token: required`), so the value must look random as well.
_IF_RANDOM = (
    rf"(?i){_NAME}(?:_base)?[\"']?\s*[:=]\s*[\"']?([^\s\"'&;,()]{{6,}})",
    rf"(?i)(?:(?:--[\w-]*|\w_){_NAME}|{_NAME} is)\s+[\"'`]?([^\s\"'`,;]{{6,}})",
    r"[A-Z0-9]_KEY[\"']?\s*[:=]\s*[\"']?([^\s\"'&;,()]{16,})",
    r"(?i)\bbearer\s+([\w.~+/=-]{16,})",
)
_ESCAPE_SEQUENCE = re.compile(r"\x1b\[[0-9;?]*[ -/]*[@-~]")
_PLACEHOLDER = re.compile(
    rb"\$[A-Z_][A-Z0-9_]*$|\$[{(]|[<{]|\*\*\*|\.\.\.|\[masked\]"
    rb"|(?:None|null|true|false|password|passwd)$|(?:self|os|env|settings|config|args|process)\.\w"
)
_LONG_WORD = re.compile(r"[A-Za-z0-9]{16,}")
_TERM = re.compile(rb"(?i)(?:oauth|base|sha|md|utf|aes|rsa|[ehr]s|x|ec|s|v|argon|pbkdf|ed)\d{1,5}")
_WORD = re.compile(rb"[A-Z]?[a-z]{1,14}|[A-Z]{1,14}|\d{1,3}|")


def mask(text: str, *, by_form_only: bool = False) -> str:
    """Return `text` without secrets, and without lone surrogates, which no file can hold.

    `by_form_only` is for patterns, where `password=.+` describes a secret but is none.
    """
    text = without_private(text, MASK)
    data = _searchable(text)
    spans = sorted(pattern_spans(data))
    if not spans and not _any_rule().search(data):
        return text.encode("utf-8", "replace").decode()
    pieces, position = [], 0
    for start, end in spans:
        if start >= position:
            pieces += [data[position:start], MASK.encode()]
        position = max(position, end)
    data = b"".join([*pieces, data[position:]])
    for rule, is_secret in _rules()[: len(_BY_FORM) if by_form_only else None]:
        data = _mask_rule(data, rule, is_secret)
    return data.decode("utf-8", "replace")


def mask_eagerly(text: str) -> str:
    """Return `text` without anything that may be a secret, for what Cuecard records by itself."""
    return _LONG_WORD.sub(lambda word: MASK if _is_jumbled(word[0]) else word[0], mask(text))


def _is_jumbled(word: str) -> bool:
    return len(re.findall(r"[a-z][A-Z]|[A-Za-z]\d", word)) > len(word) / 4 and not word.islower()


def mask_all(value: Any) -> Any:
    """Mask every string in a JSON-like value."""
    if isinstance(value, str):
        return mask(value)
    if isinstance(value, dict):
        return {
            key: mask(item, by_form_only=True)
            if key == "pattern" and isinstance(item, str)
            else mask_all(item)
            for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [mask_all(item) for item in value]
    return value


def holds_secret(text: str) -> bool:
    """Return True if `text` may hold a secret. It is quick, with false alarms but no misses."""
    if has_patterns() or without_private(text) != text:
        return True
    return _any_rule().search(_searchable(text)) is not None


def excerpt(text: str, limit: int = EXCERPT_CHARS) -> str:
    """Return the start of `text`, masked before it is cut so that no half of a secret is left."""
    masked = mask_eagerly(text.strip()[: limit + 8000])
    return masked if len(masked) <= limit else masked[: limit - 1] + "…"


def without_colour(text: str) -> str:
    return _ESCAPE_SEQUENCE.sub("", text) if "\x1b" in text else text


def _searchable(text: str) -> bytes:
    """Return the bytes to search, without colour codes, which may stand inside a token."""
    return without_colour(text).encode("utf-8", "replace")


@cache
def _any_rule() -> Any:
    rules = (*_BY_FORM, *_BY_PLACE, *_IF_RANDOM)
    return re2.compile("|".join(f"(?:{rule})" for rule in rules).encode())


@cache
def _rules() -> list[tuple[Any, Callable[[bytes], bool]]]:
    groups = ((_BY_FORM, bool), (_BY_PLACE, _is_real), (_IF_RANDOM, _looks_random))
    return [(re2.compile(rule.encode()), test) for rules, test in groups for rule in rules]


def _mask_rule(data: bytes, rule: Any, is_secret: Callable[[bytes], bool]) -> bytes:
    pieces, position = [], 0
    for found in rule.finditer(data):
        if is_secret(found.group(1)):
            pieces += [data[position : found.start(1)], MASK.encode()]
            position = found.end(1)
    return b"".join([*pieces, data[position:]])


def _is_real(value: bytes) -> bool:
    return not _PLACEHOLDER.match(value)


def _looks_random(value: bytes) -> bool:
    """Return False for words and terms in a row, such as `base64-encoded` or `~/.keys/id_rsa`."""
    if not _is_real(value) or value.startswith(b"http"):
        return False
    parts = re.split(rb"[-_./~:]", value)
    if all(_WORD.fullmatch(part) or _TERM.fullmatch(part) for part in parts):
        return False
    if value.isdigit():
        return len(value) >= 12
    return bool(re.search(rb"\d", value)) or (len(value) >= 20 and b"." not in value)
