"""Reads the value that stands in a secret's place, and says what sort of value it is."""

import re
from dataclasses import dataclass
from enum import IntEnum

from cuecard.masking.randomness import is_random, is_word, parts_of
from cuecard.text import UNSPACED_SCRIPTS
from cuecard.wordlists import word_set

MASK = "[masked]"

Span = tuple[int, int]


class Sort(IntEnum):
    """Values, from those that are never secrets to those that most likely are."""

    REFERENCE = 0
    """A variable, placeholder, path, address or switch: `$TOKEN`, `<key>`, `/etc/key`, `off`."""
    EXAMPLE = 1
    """A value that says it is no secret: `changeme`, `test1234`."""
    WORDS = 2
    """A word or a name: `opensesame`, `wildcard-tls-2025`."""
    PASSWORD = 3
    """Words with digits or signs worked in: `hunter2`, `Summer-24!`."""
    RANDOM = 4


@dataclass(frozen=True, slots=True)
class Value:
    text: str
    start: int
    is_quoted: bool

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    def after(self, length: int) -> "Value":
        """Return the value without its first characters."""
        return Value(self.text[length:], self.start + length, self.is_quoted)


_LONGEST = 300
_QUOTED = re.compile(
    r"""(?:[bru$@](?=["']))?(?:\\{1,3}"([^\n"]{0,300}?)\\{1,3}"|"{3}([^"]{1,300}+)"{3}"""
    r"""|"((?:[^\n"\\]|\\.){0,300}+)"|'((?:[^\n']|''(?=\w)){0,300}+)'|`([^\n`]{0,300}+)`"""
    r"""|[“„‘«「]\s?([^\n”“’»」]{0,300}+)[”“’»」]|\*\*([^\s*]{1,300}+)\*\*)"""
)
_BARE_CHARACTER = rf"""[^\s"'`“”’»\u3000-\u303f\uff00-\uffef{UNSPACED_SCRIPTS}]"""
_BARE = re.compile(rf"""\\?["'`]?({_BARE_CHARACTER}{{1,{_LONGEST}}})""")
_IN_ANY_SCRIPT = re.compile(r"([^\s\"'`\u3000-\u303f\uff00-\uffef]{1,300})")
_REST = re.compile(f"{_BARE_CHARACTER}*")
# Where the next field, tag, command or escaped line begins.
_NEXT_FIELD = re.compile(r"[;&,][A-Za-z_][\w.-]{0,30}(?: \w{1,12})?=(?!=)|</|&&|\\[nr]")
_REFERENCE = re.compile(
    r"\$[{(]|\{\{|\{%|<%|#\{|%\(|\$env:|\$\d$|[$%:@]\w+[%]?$|\$\w+(?:->|[./\[:@])|<[^<>]*>?$"
    r"|\{[\w.\[\]'\"]*\}|\[[\w -]+\]$|%[sv]$|\*\*\*|\.\.\.|…|\[\^|\[\w-\w|"
    r"\\[xdsw]|--?[a-z]|!\w+$|[&*]\w+$"
    r"|[a-z][a-z0-9+]*://|(?:arn|vault|env|file|fd|ssm|ref|keyring|secretsmanager):|ENC[\[(]"
    r"|(?:~|\.{0,2})/[\w.]|[A-Za-z]:[\\/]|[\w./-]+\.(?:json|pem|key|txt|ya?ml|env|p12|toml|md)$"
)
_INTERPOLATED = re.compile(
    r"(?:^|[\s:=])(?:\$\{\w+[}:.]|\$\(\w+ |\$[A-Z_]{3,}$|\{\{ ?[\w.]+|\{\w+\}$)"
)
_SWITCHES = word_set(
    """
    true false yes no on off none null nil undefined empty blank unset enabled disabled required
    optional missing invalid incorrect wrong expired hidden redacted masked prompt ask stdin auto
    always never default str string text varchar bytes int number bool boolean any secretstr
    a an and are as at but by flag for from if in instead is it not of only option or see so that
    the then to via when which will with
    """
)
_EXAMPLES = word_set(
    """
    test testing dummy example sample fake mock placeholder changeme change me your my here goes
    foo bar baz dev local password passwd pass pwd pw secret token key api user username admin root
    guest postgres mysql redis minioadmin value some new old db access
    """
)
_TERM = re.compile(
    r"(?i)(?:oauth|base|sha|md|utf|aes|rsa|[ehrp]s|x|ec|s|v|argon|pbkdf|ed|pkcs|fido|ipv|tls|http"
    r"|u?int|win|python|log)\d{1,5}(?:id|url|i|d)?|\d+[a-z]{0,5}|[a-z]\d{1,2}[a-z]|1password"
)
_NAME_OF_ONE = re.compile(r"(?i)pass|pwd|pw$|secret|token|key|cred|hash")
_CODE = re.compile(r"[&*!]?[A-Za-z_][\w]*(?:(?:\??\.|::|->)[A-Za-z_]\w*)*(?=[(\[<]|!?$)")


def value_at(text: str, position: int, *, any_script: bool = False) -> Value | None:
    """Return the quoted text or the word that starts at `position`.

    A word ends where a script without spaces begins, since that is mostly the sentence going on.
    """
    if quoted := _QUOTED.match(text, position):
        group = quoted.lastindex or 0
        return Value(quoted[group], quoted.start(group), True) if quoted[group] else None
    bare = (any_script and _IN_ANY_SCRIPT.match(text, position)) or _BARE.match(text, position)
    if not bare:
        return None
    word = bare[1]
    if field := _NEXT_FIELD.search(word):
        word = word[: field.start()]
    trimmed = word.rstrip(".,;:)]}\\|")
    if word.endswith("...") or word.startswith(("[", "{")):
        trimmed = word.rstrip(",;")
    return Value(trimmed, bare.start(1), False) if trimmed else None


def span_of(value: Value, text: str) -> Span:
    """Return where a value stands, with the rest of one that was too long to read whole."""
    rest = _REST.match(text, value.end) if len(value.text) > _LONGEST - 10 else None
    return value.start, rest.end() if rest else value.end


def sort_of(text: str) -> Sort:
    if text.startswith(MASK[:-1]) or text.lower() in _SWITCHES or not any(map(str.isalnum, text)):
        return Sort.REFERENCE
    text = text.replace(MASK, "")
    if _INTERPOLATED.search(text) or text.count("*") > 4 or text.lower().count("x") > len(text) / 2:
        return Sort.REFERENCE
    if _REFERENCE.match(text) and not _only_starts_like_a_reference(text):
        return Sort.REFERENCE
    pieces = re.split(r"[-_./:\s]+", text.rstrip("?"))
    if is_random(text) and not (len(text) < 20 and any(map(_is_standard, pieces))):
        return Sort.RANDOM
    if _is_example(text):
        return Sort.EXAMPLE
    if text.isdigit():
        return Sort.PASSWORD if len(text) >= 6 else Sort.WORDS
    is_plain = all(not piece or piece.isalpha() or _TERM.fullmatch(piece) for piece in pieces)
    return Sort.WORDS if is_plain else Sort.PASSWORD


def is_code(value: Value, *, may_be_variable: bool) -> bool:
    """Return True for a call, an attribute or the name of a variable."""
    code = None if value.is_quoted else _CODE.match(value.text)
    if not code or is_random(code[0]):
        return False
    name = code[0]
    if len(name) < len(value.text.rstrip("!")):
        return any(map(is_word, parts_of(name))) and not is_random(value.text)
    if re.search(r"\.[A-Za-z_]|::|->", name):
        return True
    if re.search(r"\d", name):
        return False
    parts = parts_of(name)
    may_be_variable &= not value.text.endswith("!")
    is_constant = name.isupper() and "_" in name
    return may_be_variable or is_constant or bool(parts[1:] and _NAME_OF_ONE.match(parts[-1]))


def _is_standard(piece: str) -> bool:
    """Return True for a name such as `OAuth2` or `SHA256`, which chance does not produce."""
    return len(piece) >= 5 and piece[:2].isalpha() and bool(_TERM.fullmatch(piece))


def _only_starts_like_a_reference(text: str) -> bool:
    """Return True for a generated password whose first character happens to be `$` or `/`."""
    if re.match(r"\$[{(]|\{\{|[a-z0-9+]+:", text) or re.search(r"\.[a-z]{2,4}$|\s", text):
        return False
    if sum(is_word(folder) for folder in text.split("/")[:-1] if folder.isalpha()):
        return False
    if re.fullmatch(r"\$(?:[A-Za-z]+\d+){2,}[A-Za-z]*", text) and len(text) > 10:
        return True
    return is_random(text) and not re.match(r"\$\w+_|\[\^|\[\w-\w|\\x", text)


def _is_example(text: str) -> bool:
    parts = [part.lower() for part in parts_of(text)]
    words = [part for part in parts if not part.isdigit()]
    if not words or not re.fullmatch(r"[\w -]+", text, re.ASCII):
        return False
    says_so = words[0] in ("test", "dummy", "example", "fake", "mock", "your", "changeme")
    if len(words) == len(parts):
        return says_so or _EXAMPLES.issuperset(words)
    return says_so and len(words) == 1 and all(n in "1234567890" for n in parts[1:])
