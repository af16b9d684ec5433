"""Finds secrets in the options, arguments and input of programs, and in SQL."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

import re2

from cuecard.masking.values import Sort, Span, Value, sort_of, span_of, value_at

# Each row is a command and the options that take a secret. An option that ends in `+` takes it
# only without a space, and `:` or `%` stands between a user's name and the secret. Long options
# such as `--password` need no row, since their names are labels.
_OPTIONS = {
    r"curl(?:\.exe)?": "-u: -U: --user: --proxy-user: --oauth2-bearer --pass",
    r"https?|xh": "-a: --auth:",
    r"mysql(?:dump|admin|import|check|sh|binlog)?|mariadb(?:-dump|-admin)?|7za?|(?:un)?rar": "-p+",
    r"mongo(?:sh|dump|restore|import|export|stat)?|sshpass|cqlsh|cypher-shell|twine": "-p",
    r"(?:docker|podman|buildah|nerdctl|skopeo|oras|crane|registry|az|oc|cf|fly|argocd) login": "-p",
    r"sqlcmd|bcp|osql|isql|tsql|(?:un)?zip|mosquitto_[ps]ub|ipmitool": "-P",
    r"(?:redis|valkey|keydb)-cli": "-a --pass",
    r"ldap(?:search|add|modify|delete|whoami|passwd)": "-w",
    r"smbclient|rpcclient|smbget": "-U% --user%",
    r"lftp": "-u,",
    r"openssl": "-k -K",
    r"ssh-keygen": "-N -P",
    r"plink|pscp": "-pw",
    r"security (?:add-\w{1,10}-password|unlock-keychain|create-keychain|import)": "-w -p -P",
    r"secret set": "-b --body",
    r"put-parameter|secret create|vault secret set": "--value",
    r"nuget push": "-k",
}
_COMMANDS = [re.compile(command) for command in _OPTIONS]
_TAKES = [
    {option.rstrip("+:%,"): option[len(option.rstrip("+:%,")) :] for option in options.split()}
    for options in _OPTIONS.values()
]
_PIECE = re.compile(
    rf"(?<![\w.-])(?P<command>{'|'.join(_OPTIONS)})(?![\w:/-])"
    r"|(?P<continued>[\\^`][ \t]{0,9}\r?\n)|(?P<end>\n(?![ \t]{1,20}-[-\w])|[;|]|&&)"
    r"|(?P<quote>[\"'])|(?<=[\s\"'])(?P<option>--[a-z][\w-]{0,30}|-[A-Za-z]{1,8})"
)
_SPACE = re.compile(r"=|(?:[\"'], ?|[ \t]|[\\^`]\r?\n){1,40}")
_NO_SECRET = re.compile(r"[\d.]{1,15}(?::\d{1,5}){1,2}(?:/\w+)?|\d{1,5}|[\w.-]+=.*")

_ARGUMENT = r"""(?:"[^"\n]{0,200}+"|'[^'\n]{0,200}+'|[^\s|;&"']{1,200}+)"""
_READS_A_SECRET = (
    r"(?:sudo(?: -\w{1,5}){0,3} (?:-\w{0,4}S|--stdin)|[^\n|;&]{0,150}?"
    r"(?:--pass\w{0,6}-(?:stdin|fd)|--with-token|\b(?:ch|smb|vnc|ht)?passwd\b(?<!/passwd)|\bkinit\b"
    r"|\bcryptsetup\b|\blogin\b|\bsecrets? (?:set|put|create|versions add)|\benv add\b|\bsu -))"
)
# The secret stands right after each rule. A rule is tried only if the text has one of its words.
_BEFORE = {
    "echo printf": rf"\b(?:echo|printf)(?: -[ne]{{1,2}}| [\"']%s(?:\\n)?[\"'])? (?={_ARGUMENT}"
    rf"\s{{0,9}}(?:\\\n\s{{0,20}})?\|\s{{0,9}}(?:\\\n\s{{0,20}})?{_READS_A_SECRET})",
    "<<": r"(?:sudo -\w{0,4}S|--pass\w{0,6}-(?:stdin|fd)|--with-token|passwd|kinit|secret set)\b"
    r"[^\n|;&<]{0,150}+(?:<<< ?|<<-? ?[\"']?\w{1,20}[\"']?\r?\n[ \t]{0,20})",
    "identified": r"(?i:\bidentified\s{1,20}(?:with\s{1,9}\w{1,40}\s{1,9})?by)\s{1,20}(?=\\?[\"'])"
    r"|\bIDENTIFIED\s{1,20}BY\s{1,20}(?!PASSWORD|RANDOM)",
    "password": r"(?i:\b(?:(?:create|alter)\s(?:user|role|login)\s[^;]{0,120}?|with\s{1,9}"
    r"|encrypted\s)\bpassword|\bset password (?:for \S{1,80} )?= ?(?:password\()?)"
    r"\s{0,20}(?:=\s?)?N?(?=\\?[\"'])"
    r"|\bmachine \S{1,100}\s{1,20}login \S{1,100}\s{1,20}password ",
    "mysqladmin": r"\bmysqladmin [^\n|;&]{0,100}?(?<= )password ",
    "authorization": r"(?i)authorization\\?[\"']?\]?\s?[:=,]\s?\\?[\"']?"
    r"(?:bearer|basic|token|bot|apikey|key|digest|ssws) (?=[\w.~+/=-]{8})(?-i:(?![a-z]{1,14}\b))",
    "pass:": r" -pass(?:in|out|word)? [\"']?pass:",
    "storepass keypass": r" -(?:src|dest)?(?:store|key)pass ",
    "htpasswd": rf"\bhtpasswd -(?=\w{{0,4}}b)(?:\w{{0,4}}n\w{{0,4}}|\w{{1,5}} {_ARGUMENT})"
    rf" {_ARGUMENT} ",
    "rabbitmqctl wpa_passphrase": r"\b(?:rabbitmqctl (?:add_user|change_password)|wpa_passphrase)"
    rf" {_ARGUMENT} ",
    "/add": rf"\bnet user {_ARGUMENT} (?!/)",
    "vault": r"\bvault (?:login|operator unseal) (?=\S{0,60}\d)(?![\w-]{1,30}=\w)",
    "alias": rf"\bmc alias set (?:{_ARGUMENT} ){{3}}",
    "sqlplus expdp impdp": r"\b(?:sqlplus|expdp|impdp)(?: -\w{1,3})? \w{1,60}/",
    "securestring": r"\bConvertTo-SecureString (?:-String )?(?=[\"'])",
    "requirepass masterauth redis-cli": r"(?:\b(?:requirepass|masterauth)"
    r"|\bredis-cli [^\n|;&]{0,80}?\b(?:AUTH|auth)) ",
    "auth=( auth( credential( .login(": r"(?:\bauth=|BasicAuth|NetworkCredential|\.login)"
    r"\([\"'][^\n\"']{1,80}[\"'], ?(?=[\"'])",
}
_COMMAND_HINT = rf"\b(?:{'|'.join(_OPTIONS)})(?:[^\w:/-]|$)"

HINT = f"{_COMMAND_HINT}|(?i:{'|'.join(map(re.escape, ' '.join(_BEFORE).split()))})"
"""An RE2 expression that fits every text in which this module can find something."""


def in_commands(text: str, least: Sort) -> Iterator[Span]:
    """Yield the secrets that programs are given, if they are at least of this sort."""
    for value in (*_option_values(text), *_arguments(text)):
        if sort_of(value.text) >= least:
            yield span_of(value, text)


def _arguments(text: str) -> Iterator[Value]:
    lowered = text.lower()
    for words, rule in _BEFORE.items():
        if any(word in lowered for word in words.split()):
            for found in re.finditer(rule, text):
                if value := value_at(text, found.end()):
                    yield value


def _option_values(text: str) -> Iterator[Value]:
    """Read the text once, keeping track of which command's options these are."""
    if not _any_command().search(text.encode()):
        return
    takes: dict[str, str] = {}
    quote = ""
    for piece in _PIECE.finditer(text):
        kind, word = piece.lastgroup, piece[0]
        if kind == "command":
            row = next(n for n, each in enumerate(_COMMANDS) if each.fullmatch(word))
            takes, quote = takes | _TAKES[row] if quote else _TAKES[row], ""
        elif not takes:
            continue
        elif kind == "quote":
            quote = "" if quote == word else quote or word
        elif kind == "end" and (not quote or text.startswith("\n\n", piece.start())):
            takes, quote = {}, ""
        elif kind == "option" and (value := _value_of(piece, takes)):
            yield value


@cache
def _any_command() -> Any:
    return re2.compile(_COMMAND_HINT.encode())


def _value_of(piece: re.Match[str], takes: dict[str, str]) -> Value | None:
    """Return the secret of an option, which may be joined to it or end a cluster such as `-su`."""
    text, word = piece.string, piece[0]
    if word in takes:
        option, end = word, piece.end()
    elif word[:2] in takes and word[1] != "-":
        option, end = word[:2], piece.start() + 2
    elif word[1] != "-" and takes.get(f"-{word[-1]}") == ":":
        option, end = f"-{word[-1]}", piece.end()
    else:
        return None
    space, mark = _SPACE.match(text, end), takes[option]
    value = None if space and mark == "+" else value_at(text, space.end() if space else end)
    if not value or (_NO_SECRET.fullmatch(value.text) and sort_of(value.text) < Sort.RANDOM):
        return None
    if mark in ("", "+"):
        return value
    user, is_pair, secret = value.text.partition(mark)
    if secret and sort_of(user) < Sort.RANDOM:
        return value.after(len(user) + 1)
    if not secret and text.startswith(mark, value.end) and text[value.end + 1 :][:1] in ("'", '"'):
        return value_at(text, value.end + 1) or value
    # A key may stand in the user's place.
    return value if sort_of(user) == Sort.RANDOM and (is_pair or len(user) >= 16) else None
