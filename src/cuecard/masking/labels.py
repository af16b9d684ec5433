"""Finds secrets by the word that names them, in code, config files, markup and prose."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from typing import Any

import re2

from cuecard.masking.randomness import UUID, parts_of
from cuecard.masking.values import Sort, Span, Value, is_code, sort_of, span_of, value_at
from cuecard.wordlists import word_set

_PASSWORDS = (
    "pass(?:words?|wd|phrase|code|wort)|kennwort|contrase[ñn]a|mot de passe|wachtwoord|has[łl]o"
    "|l[öo]senord|passord|adgangskode|salasana|jelsz[óo]|[şs]ifre|kata sandi|mật khẩu"
    "|парол[ьяеи]|κωδικός|密[码碼]|口令|パスワード|暗証番号|비밀번호|암호|รหัสผ่าน|पासवर्ड"
    "|كلمة (?:المرور|السر)|סיסמה|senha|heslo|parola"
)
_SECRETS = (
    "secret|token|credentials?|apikey|bearer|authorization|zugangsdaten|токен|секрет|[密秘][钥鑰]"
    "|金鑰|令牌|凭证|トークン|シークレット|秘密鍵|토큰|schl[üu]ssel|jeton|ключ|キー|키"
)
# These are parts of many other words, so they count only as a whole part of a name.
_SHORT_PASSWORDS = "pass|pwd|pw|psk|mdp|pin|creds|login"
_SHORT_SECRETS = (
    "key|auth|salt|pepper|cookie|session(?:id)?|sessid|sid|sig(?:nature)?|pat|clave|cl[ée]|chave"
    "|chiave"
)
HINT = f"(?i:{_PASSWORDS}|{_SECRETS}|{_SHORT_PASSWORDS}|{_SHORT_SECRETS})"
"""An RE2 expression that fits every text in which this module can find something."""

_LABEL = re.compile(
    f"(?i:(?P<password>{_PASSWORDS})|(?P<secret>{_SECRETS}))(?![a-z]{{3}})"
    r"|(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=PASS|PWD|KEY|SESSID|SESSIONID))"
    f"(?i:(?P<short_password>{_SHORT_PASSWORDS})|(?P<short_secret>{_SHORT_SECRETS}))"
    r"(?![a-z]|(?<=[A-Z])[A-Z])"
)
_NAME_START = re.compile(r"[A-Za-z0-9_.-]{0,40}")  # matched against the text backwards
_NAME_END = re.compile(r"(?:[_-]?[A-Za-z0-9]){0,40}")
_OF_ACCESS = word_set(
    """
    api access secret private account signing encryption master license licence client app auth
    jwt session webhook cookie deploy admin service subscription refresh bot hmac nextauth
    """
)
_OF_DATA = word_set(
    "cache sort partition primary foreign public pub publishable idempotency object host gpg"
)
_OF_A_PLACE = word_set(
    """
    prod production live stage staging dev development test qa ci local old new admin root data
    base value string key b encoded plain confirm confirmation
    """
)
_ABOUT_ONE = word_set("id ids name file path dir url uri arn ref sha fingerprint hint version")

_CLOSE = r"""(?:\\{0,3}["'`]|\*{1,2}|_{1,2}|</\w{1,9}>|[\]）]){0,3}"""
_TYPE = r"(?:\??: ?&?[A-Za-z][\w.\[\]| ]{0,30}?(?= =)| (?:string|TEXT)(?= =))"
_ASSIGNED = re.compile(
    rf"{_CLOSE}(?:(?: \([^()\n]{{1,30}}\))?{_TYPE}?[ \t]{{0,40}}"
    r"(?P<sign>=>|[:?]?=(?!=)|:-|:(?!:)|：)"
    r"(?:\*{1,2}(?=\s)|</\w{1,9}>)?[ \t]{0,40}"
    r"|(?P<tag>>)(?:<!\[CDATA\[)?(?=[^<\n]{1,300}</)"
    r"|,?\s{1,40}[\"']?[Vv]alue[\"']? ?(?P<field>[:=]) ?)"
)
_BESIDE = re.compile(
    rf"{_CLOSE}(?:(?:, ?|\()(?=[\"'])|[ \t]{{0,20}}(?:\||[-–—]|->|→)[ \t]{{1,20}}"
    r"|(?:[ \t]|\\\n){1,20}|(?<=[^\x00-\u024f]))"
)
# A few words may stand between a label and its verb: "the password for staging is".
_SAID = re.compile(
    r"(?:[^\n.,;:!?。，]|\.(?=\w)){0,50}?"
    r"(?:(?<!\w)(?:is|are|was|to|be|ist|lautet|es|est|é|è|это|jest|är)(?: now| still| just)?:?\s"
    r"|[:：=](?=\s)|[：是为為はが는은]|改成)\s{0,9}"
)
_LINE_END = re.compile(r"""[ \t]{0,40}(?:$|[\r\n#`"']|\\n)""")


class Names(Enum):
    """What a label names."""

    PASSWORD = auto()
    CREDENTIAL = auto()
    """An API key, a signing secret or the like, which is never the name of something else."""
    SECRET = auto()
    """A secret or a token, or the name of one."""
    ANYTHING = auto()
    """A key, a session or the like, which is a secret only if it looks generated."""


@dataclass(frozen=True, slots=True)
class Label:
    name: str
    start: int
    end: int
    names: Names


def labels_in(text: str) -> list[Label]:
    """Return each name or word that speaks of a secret. Of a name's parts, the last decides."""
    labels: dict[int, Label | None] = {}
    for found in _label_words(text):
        before = text[max(found.start() - 40, 0) : found.start()]
        start = found.start() - _length(_NAME_START.match(before[::-1]))
        end = found.end() + _length(_NAME_END.match(text, found.end()))
        qualifiers = parts_of(text[start : found.start()]) or parts_of(before[-16:])[-1:]
        names = _named(found, qualifiers, parts_of(text[found.end() : end]), start < found.start())
        earlier = labels.get(end)
        if not (earlier and earlier.names is Names.PASSWORD):
            labels[end] = Label(text[start:end], start, end, names) if names else None
    return [label for label in labels.values() if label]


def after_labels(text: str, labels: list[Label], *, is_eager: bool) -> Iterator[Span]:
    """Yield the values that are assigned to a label, stand beside it, or are said to be it."""
    masked_to = 0
    for label in labels:
        if label.end <= masked_to:
            continue
        for value, least in _candidates(text, label):
            sort = sort_of(value.text)
            if label.names is Names.ANYTHING and _is_id(label, value):
                continue
            if is_eager and label.names is not Names.ANYTHING:
                least = Sort.EXAMPLE if least is Sort.WORDS else min(least, Sort.PASSWORD)
            if sort >= least and len(value.text) >= (3 if least <= Sort.WORDS else 6):
                start, masked_to = span_of(value, text)
                yield start, masked_to
                break


def _label_words(text: str) -> Iterator[re.Match[str]]:
    """Yield the words of labels. RE2 finds the places to try, ten times as fast as `re` would."""
    data, offset, position = text.encode(), 0, 0
    for place in _hint().finditer(data):
        position += len(data[offset : place.start()].decode())
        offset = place.start()
        if found := _LABEL.match(text, position):
            yield found


@cache
def _hint() -> Any:
    return re2.compile(HINT.encode())


def _length(found: re.Match[str] | None) -> int:
    return len(found[0]) if found else 0


def _named(
    found: re.Match[str], before: list[str], after: list[str], is_compound: bool
) -> Names | None:
    word, kind = found[0].lower(), found.lastgroup
    qualifier = before[-1].lower() if before else ""
    suffixes = {part.lower() for part in after if not part.isdigit()}
    if suffixes & _ABOUT_ONE and (word, suffixes) != ("secret", {"id"}):
        return None
    if word == "key" and qualifier in _OF_DATA:
        return None
    if not suffixes <= _OF_A_PLACE or word == "login":
        return Names.ANYTHING
    if kind == "password" or word in ("pwd", "pw", "psk", "mdp"):
        return Names.PASSWORD
    if word == "pass":
        is_field = is_compound or found.string.startswith(("=", '":', "':", "' ="), found.end())
        return Names.PASSWORD if is_field else Names.ANYTHING
    if word == "apikey" or (word in ("key", "secret", "token") and qualifier in _OF_ACCESS):
        return Names.CREDENTIAL
    return Names.SECRET if kind == "secret" or word in ("creds", "pin") else Names.ANYTHING


def _candidates(text: str, label: Label) -> Iterator[tuple[Value, Sort]]:
    """Yield the values that a label may name, each with the least sort that makes it a secret."""
    sign = _ASSIGNED.match(text, label.end)
    if sign and (value := value_at(text, sign.end(), any_script=_is_setting(label, sign))):
        in_call = text[max(label.start - 2, 0) : label.start].endswith(("(", ", "))
        is_spaced = sign[0].endswith(("= ", "=> "))
        in_code = not label.name.isupper() and (
            in_call or is_spaced or text.startswith((",", ")", " }"), value.end)
        )
        if not is_code(value, may_be_variable=in_code):
            yield value, _least_when_assigned(text, label, sign, value)
        return
    if label.names is Names.ANYTHING:
        return
    is_password = label.names is Names.PASSWORD
    is_option = label.name.startswith("-")
    for link in (_BESIDE, _SAID) if not is_option else (_BESIDE,):
        found = link.match(text, label.end)
        value = found and value_at(text, found.end())
        if not value or is_code(value, may_be_variable=False):
            continue
        if is_password and (is_option or (link is _SAID and _is_passphrase(value))):
            yield value, Sort.WORDS
        elif is_password and label.name.isupper() and "_" in label.name and value.is_quoted:
            yield value, Sort.PASSWORD if " " in value.text else Sort.WORDS
        elif not re.search(r"[ =({]|@[\w-]+\.\w", value.text.rstrip("=")):
            is_sure = is_password or label.names is Names.CREDENTIAL or _is_pair(label, value)
            yield value, Sort.PASSWORD if is_sure else Sort.RANDOM


def _is_setting(label: Label, sign: re.Match[str]) -> bool:
    """Return True if a password is being set, so that what follows is no sentence."""
    if label.names not in (Names.PASSWORD, Names.CREDENTIAL):
        return False
    ends_in_number = re.compile(r"[^\s\d，。]{1,20}\d{3,}[!-~]{0,9}(?!\S)")
    is_variable = sign["sign"] == "=" or label.name.isupper()
    return is_variable or bool(ends_in_number.match(sign.string, sign.end()))


def _least_when_assigned(text: str, label: Label, sign: re.Match[str], value: Value) -> Sort:
    if label.names is Names.ANYTHING:
        return Sort.PASSWORD if _is_pair(label, value) else Sort.RANDOM
    if label.names is Names.SECRET:
        is_name = re.search(r"[-_./]", value.text) and not re.search(r"[!@#$%^&*]", value.text)
        return Sort.RANDOM if is_name and not _is_pair(label, value) else Sort.PASSWORD
    is_colon = sign["sign"] in (":", "：")
    if is_colon and value.is_quoted:
        is_message = " " in value.text and (value.text[0].isupper() or not value.text.isascii())
        return Sort.RANDOM if is_message else Sort.WORDS
    if is_colon and not _LINE_END.match(text, value.end):
        is_setting = label.name.isupper() and len(value.text) >= 12
        return Sort.WORDS if is_setting or _is_passphrase(value) else Sort.PASSWORD
    is_prose = is_colon and label.names is Names.CREDENTIAL and not label.name.isupper()
    return Sort.PASSWORD if is_prose else Sort.WORDS


def _is_passphrase(value: Value) -> bool:
    """Return True for words that are no part of the sentence: quoted, strung together or odd."""
    if value.is_quoted:
        is_name = re.search(r"(?i:pass|pw)|[a-z][A-Z]|_", value.text)
        return not is_name and (" " not in value.text or value.text.islower())
    strung = re.fullmatch(r"[A-Za-z]{3,}(?:[-_.][A-Za-z]{3,}){2,}|[A-Za-z]{17,}", value.text)
    return bool(strung or re.fullmatch(r"[A-Za-z-]{4,}[-_]\d{2,4}", value.text))


def _is_id(label: Label, value: Value) -> bool:
    """Return True for a UUID that names a session or a user, and opens nothing."""
    return bool(UUID.search(value.text)) and not label.name.lower().endswith(("key", "auth"))


def _is_pair(label: Label, value: Value) -> bool:
    """Return True for a user's name and password, as in `login: bo/Hunter2!`."""
    is_login = label.name.lower().endswith(("login", "creds", "credentials", "auth"))
    return is_login and bool(re.fullmatch(r"[a-z][\w.@-]*[:/](?=.*[A-Z!#*])[^/.]+", value.text))
