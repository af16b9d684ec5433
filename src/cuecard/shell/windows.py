"""What PowerShell and cmd do differently: their names for programs, and how they are called."""

import base64
import re

from cuecard.wordlists import word_set

Words = tuple[str, ...]

POWERSHELLS = frozenset({"powershell", "pwsh"})
_EXTENSIONS = (".exe", ".cmd", ".bat", ".com")
_VERBS = word_set(
    "add clear compress convertfrom convertto copy disable enable expand export foreach get import"
    " install invoke move new out pop push register remove rename restart select set start stop"
    " test uninstall unregister update where write"
)
_CD = word_set("set-location push-location chdir")
_ASSIGNED = re.compile(r"\$[\w:]+")
_SWITCHES = word_set("-nop -nol -noe -non -sta -mta -log")


def plain_name(name: str) -> str:
    """Return a program's name without a Windows extension, and in lower case if it had one."""
    return name[:-4].lower() if name.lower().endswith(_EXTENSIONS) else name


def from_powershell(words: Words) -> Words:
    """Return the command after `$result =`, with a cmdlet's name and options in lower case."""
    if words[1:2] == ("=",) and _ASSIGNED.fullmatch(words[0]):
        words = words[2:]
    name = words[0].lower() if words else ""
    if name in _CD:
        return ("cd", *words[1:])
    verb, _, noun = name.partition("-")
    if verb not in _VERBS or not noun.isalpha():
        return words
    return (name, *(word.lower() if word.startswith("-") else word for word in words[1:]))


def run_by_cmd(words: Words) -> Words:
    """Return the words after `cmd /c`, which Git Bash spells `//c`."""
    starts = (n for n, word in enumerate(words[:8], 1) if word.lower().lstrip("/") in ("c", "k"))
    return words[next(starts, len(words)) :]


def run_by_powershell(words: Words) -> Words:
    """Return the words of the command or script that `powershell` is given."""
    at = 1
    while at < len(words) - 1 and (option := words[at].lower()).startswith("-"):
        if "-command".startswith(option) or "-file".startswith(option):
            return words[at + 1 :]
        if "-encodedcommand".startswith(option) or option == "-ec":
            try:
                return (base64.b64decode(words[at + 1]).decode("utf-16-le"),)
            except ValueError:
                return ()
        at += 1 if option[:4] in _SWITCHES else 2
    return tuple(word for word in words[at : at + 1] if word[:1] != "-") and words[at:]
