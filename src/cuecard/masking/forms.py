"""Finds secrets that their form gives away: vendors' tokens, private keys, and addresses."""

import re
from collections.abc import Iterator

from cuecard.masking.randomness import is_random
from cuecard.masking.values import Sort, Span, sort_of

_TOKENS = (
    r"(?:sk|rk|pk)[-_](?:ant-|proj-|live_|test_|or-|svcacct-)[\w-]{16,}",
    r"sk-(?:[\w]{1,12}-){0,3}[A-Za-z0-9]{20}[\w-]*",
    r"gh[pousr]_[A-Za-z0-9]{20,}",
    r"github_pat_\w{20,}",
    r"gl(?:pat|rt|dt|ptt|cbt)-[\w-]{16,}",
    r"(?:AKIA|ASIA)[0-9A-Z]{16}",
    r"AIza[\w-]{30,}",
    r"ya29\.[\w-]{20,}",
    r"GOCSPX-[\w-]{20,}",
    r"(?:xox[abceprs]|xapp)-[\w-]{10,}",
    r"(?:hf|npm|gsk|r8|r8_mcp|whsec|shp(?:at|ss|ca)|do[opr]_v1|lin_api|sbp|cct|ntn|glsa|nfp|pul)"
    r"_[A-Za-z0-9]{24,}",
    r"(?:dckr_pat|sb_secret|sntry[su]|pscale_(?:pw|tkn)|figd)_[\w-]{20,}",
    r"(?:xai|pplx|tvly|nvapi|PMAK|tskey-[a-z]{3,6})-[A-Za-z0-9]{12}[\w-]{12,}",
    r"dapi[0-9a-f]{32}",
    r"dp\.(?:pt|st|sa)\.[\w.-]{30,}",
    r"ATATT3[\w=-]{30,}",
    r"AGE-SECRET-KEY-1[0-9A-Z]{20,}",
    r"pypi-Ag[\w-]{30,}",
    r"hv[sb]\.[\w-]{24,}",
    r"SG\.[\w-]{16,200}+\.[\w-]{16,}",
    r"eyJ[\w-]{8,400}+\.[\w-]{8,}+\.?[\w.-]*",
    # A private key in base64 once more, as Kubernetes keeps it.
    r"LS0tLS1CRUdJTiB(?:SU0Eg|FQyBQ|QUklW|PUEVO)[\w+/=]{20,}",
)
# In pasted JSON or a URL, a token may follow an escape that ends in a letter or digit.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-Fa-f]{2}))"
_GAP = r"(?:\s|\\[nr]|[\"'+,>#*]\s){0,40}+"
# Group 1 of each rule is the secret.
_FORMS = tuple(
    re.compile(rule, re.ASCII)
    for rule in (
        rf"{_START}({'|'.join(_TOKENS)})",
        # A key that was cut short has no end line. A first line alone is only being spoken of.
        r"(-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
        rf"(?:{_GAP}[A-Z][\w-]{{3,12}}: [^\n\\]{{0,80}}+){{0,3}}(?:{_GAP}[\w+/=]{{16,}}+)++"
        rf"(?:(?:{_GAP}[\w+/=]{{1,15}}+){{0,2}}{_GAP}-----END [A-Z0-9 ]{{0,50}}-----)?)",
        r"hooks\.slack\.com/(?:services|workflows|triggers)/([\w/]{20,})",
        r"/api/webhooks/\d{5,25}/([\w-]{20,})",
        r"(?:/bot|\b(?=\d{8,12}:AA))\d{6,12}:([\w-]{30,})",
    )
)
_USER_AND_PASSWORD = re.compile(
    r"://[^\s/:@]{0,100}+(?:@[\w.-]{1,60}+)?:((?!\d+[/?#])[^\s/\"'`]{0,200}|\d{0,9}+[^\s\d/][^\s@]{0,200}+)"
    r"@(?!sha\d{3}:)[\w\[$<{]"
)
_USER_ALONE = re.compile(r"://([\w-]{16,200}+)(?::(?:x-oauth-basic)?)?@")
_OTHER_PLACES = (
    re.compile(r":([^\s:@]{1,100}+)@(?:tcp|unix)\("),  # Go's form of a MySQL address
    # A line of `.pgpass`.
    re.compile(
        r"(?<![^\s\"'`])(?:[A-Za-z*][\w.-]{0,100}+|\d{1,3}(?:\.\d{1,3}){3}):(?:\d{4,5}|\*)"
        r":[A-Za-z_*][\w-]{0,60}+:[A-Za-z_*][\w.-]{0,60}+:([^\s\"'`]{3,200})"
    ),
)

HINT = (
    "|".join(_TOKENS).replace("}+", "}").replace(",200}", ",}").replace(",400}", ",}")
    + r"|PRIVATE KEY|hooks\.slack|/webhooks/|\d{6}:[\w-]{30}|://\S*@|@(?:tcp|unix)\("
    + r"|:(?:\d{4,5}|\*):\S+:"
)
"""An RE2 expression that fits every text in which this module can find something."""


def by_form(text: str) -> Iterator[Span]:
    for form in _FORMS:
        for found in form.finditer(text):
            yield found.span(1)


def in_addresses(text: str, least: Sort) -> Iterator[Span]:
    """Yield the passwords in URLs and connection strings that are at least of this sort."""
    for rule in (_USER_AND_PASSWORD, *_OTHER_PLACES):
        for found in rule.finditer(text):
            if sort_of(found[1]) >= least:
                yield found.span(1)
    for found in _USER_ALONE.finditer(text):
        if is_random(found[1]):
            yield found.span(1)
