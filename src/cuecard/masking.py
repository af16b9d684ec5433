"""Removes secrets from text before it reaches a disk, a log or another machine."""

from typing import Any

import re2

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
# Group 1 of each is the secret. A key that was cut short has no end line, and is masked anyway.
_CERTAIN = (
    r"(-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----"
    r"(?:(?s:.*?)-----END [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----|(?:\s*[\w+/=\\]{16,})*))",
    rf"\b({'|'.join(_TOKENS)})",
    r"://[^\s/:@]*:([^\s/]+)@",
    r"hooks\.slack\.com/services/([\w/]{20,})",
    r"(?i)\bauthorization[\"']?\s*[:=]\s*[\"']?(?:bearer|basic|token)\s+([\w.~+/=-]{8,})",
    r"\bcurl\b[^\n|;&]*\s(?:-u|--user)[ =][\"']?[^\s:]+:([^\s\"']+)",
    r"\bmysql\w*\b[^\n|;&]*\s-p[\"']?([^\s\"']{4,})",
    r"(?:PASSWORD|PASSWD|PASSPHRASE|MYSQL_PWD|_PASS)=[\"']?([^\s\"']{3,})",
    r"(?i)(?:password|passwd|passphrase)[\"']?\s*[:=]\s*[\"']([^\n\"']{4,})[\"']",
    r"(?i)(?:\bpassword|\bpasswd)=([^\s\"'&;,()]{4,})",
)
# These also fit prose and code (`token: required`), so the value must look random as well.
_LIKELY = (
    rf"(?i){_NAME}(?:_base)?[\"']?\s*[:=]\s*[\"']?([^\s\"'&;,()]{{6,}})",
    rf"(?i)(?:--[\w-]*{_NAME}|{_NAME} is)\s+[\"'`]?([^\s\"'`]{{6,}})",
    r"(?i)\bbearer\s+([\w.~+/=-]{16,})",
)
_RULES = [(re2.compile(rule.encode()), rule in _LIKELY) for rule in (*_CERTAIN, *_LIKELY)]
_ANY = re2.compile("|".join(f"(?:{rule})" for rule in (*_CERTAIN, *_LIKELY)).encode())


def mask(text: str) -> str:
    """Text without secrets, and without lone surrogates, which no file can hold."""
    data = text.encode("utf-8", "replace")
    if _ANY.search(data):
        for rule, needs_random in _RULES:
            data = _mask_rule(data, rule, needs_random)
    return data.decode("utf-8", "replace")


def mask_all(value: Any) -> Any:
    """Mask every string in a JSON-like value."""
    if isinstance(value, str):
        return mask(value)
    if isinstance(value, dict):
        return {key: mask_all(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [mask_all(item) for item in value]
    return value


def holds_secret(text: str) -> bool:
    """A quick test with false alarms but no misses."""
    return _ANY.search(text.encode("utf-8", "replace")) is not None


def excerpt(text: str, limit: int = EXCERPT_CHARS) -> str:
    """The start of `text`. It is masked before it is cut, so no half of a secret is left."""
    masked = mask(text.strip()[: limit + 8000])
    return masked if len(masked) <= limit else masked[: limit - 1] + "…"


def _mask_rule(data: bytes, rule: Any, needs_random: bool) -> bytes:
    pieces, position = [], 0
    for found in rule.finditer(data):
        value = found.group(1)
        if _is_placeholder(value) or (needs_random and not _looks_random(value)):
            continue
        pieces += [data[position : found.start(1)], MASK.encode()]
        position = found.end(1)
    return b"".join([*pieces, data[position:]])


def _is_placeholder(value: bytes) -> bool:
    is_variable = value.startswith(b"$") and value.strip(b"${}").replace(b"_", b"").isupper()
    starts = (b"<", b"{", b"${", b"$(", b"***", b"...", MASK.encode())
    return is_variable or value.startswith(starts) or value in (b"None", b"null", b"true", b"false")


def _looks_random(value: bytes) -> bool:
    if value.startswith((b"/", b"~/", b"./", b"http")):
        return False
    has_digit = any(byte in b"0123456789" for byte in value)
    mixed_case = value != value.lower() and value != value.upper()
    if has_digit:
        return not value.replace(b".", b"").isdigit() or len(value) >= 12
    return mixed_case and len(value) >= 20 and b"." not in value
