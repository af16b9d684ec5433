"""Finds the errors in a command's output, and names each in a way that survives a recurrence."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any

import re2

from cuecard.masking import without_colour
from cuecard.text import UNSPACED_SCRIPTS, head_and_tail

MAX_LINE = 400
_MAX_END = 128_000
_MAX_LINES = 12

# Links, window titles and the switch of character set, which are not colour codes.
_TERMINAL_CONTROL = re.compile(r"\x1b(?:\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)|\(B)")

# The words of errors, from the loosest use to the strictest.
_TROUBLE = (
    *("cannot", "can't", "could not", "not found"),
    *("denied", "refused", "invalid", "missing"),
)
FAULT_WORDS = (
    *_TROUBLE,
    *("error", "fatal", "exception", "panic", "fail", "unable", "no such", "timed out"),
)
"""Parts of words that point to the important lines in the output of a command known to fail."""
COMPLAINT = re.compile(
    rf"(?i)\b(?:{'|'.join(_TROUBLE)}|not (?:set|installed|running|defined|supported|available"
    r"|exist)|must be|is required|requires|unsupported|no response|out of date|stale|unable to"
    r"|failed|needs|would (?:be )?reformat\w*)\b"
)
"""Words that suggest a failure when the output ends with them."""
# An exception's name need not say so, if it comes with its module.
_QUALIFIED = r"(?:\w+(?:\.|::))+[A-Z]+[a-z]+[A-Z]\w*: "
# Forms that mark a line as an error wherever it stands.
_ERROR = "|".join(
    (
        r"[a-z](?:Error|Exception)(?: \[\w+\])?(?::|\r?$)",
        rf"^{_QUALIFIED}",
        r"(?i:\b(?:error|fatal|panic)(?:\[\w+\]| [a-z]*\d+(?: \(\w+\))?)?:(?:[^:]|$))",
        r"^(?:E {3}|E: |npm (?:ERR!|error) |error |FAILED |FAIL\b)",
        r"^[ \t]*(?:--- FAIL|\(fail\) |[×✖✘] |╰─▶ |[Cc]ause(?:d by)?: \S)",
        r"\b(?:ERROR|FATAL|ERR_[A-Z_]+)\b|^Traceback \(most|^Error\b|: \*\*\* ",
        r"\bE(?:ACCES|ADDRINUSE|CONNREFUSED|CONNRESET|NOENT|NOSPC|NOTFOUND|PERM|TIMEDOUT)\b",
        r"(?i:command not found|: not found|no such file or directory|permission denied)",
        r"(?i:connection refused|segmentation fault|no module named|undefined reference to)",
        r"(?i:address already in use|no space left on|out of memory|operation not permitted)",
        r"(?i:(?:^|[:>] )(?:cannot|can't|could not|couldn't|unable to|failed to) [a-z])",
        r"(?i:(?:^|: )(?:unknown|unrecognized|invalid|illegal) (?:option|command|argument|flag))",
        r"panicked at|error while loading|bad interpreter|Syntax error|^ ! \[(?:remote )?rejected",
        # What a compiler or linter says of a place, and what the shell says, in any language.
        r"^(?:\S+ )?[\w./-]+\.\w+:\d+:\d+: \S|^(?:(?:\S*/)?(?:ba|z|da)?sh|\(eval\)):.*: ",
        r"(?i:(?:^|: )(?:erreur|fehler|errore?|erro|fout|błąd|hata|ошибка"
        r"|错误|錯誤|エラー|오류) ?[:：])",
        r"is not a git command|is not recognized as|: unbound variable|: parameter not set",
    )
)
_HARMLESS = re.compile(
    r"(?i)^\W*(?:npm )?(?:warn(?:ing)?|note|hint|help|info|debug|notice)\b|: (?:warning|note):"
    r"|\berrors?: (?:0|none|null|nil|false)\b|(?-i:\bPASSED\b)|\.\.\. ok$|^(?:ok |[✓✔√] )"
    r"|\(pass\)|^(?:\S+ ){0,2}\[?warn(?:ing)?[]:]|(?-i:\bWARN\b)"
    # Source code, as a traceback, a diff or a search quotes it.
    r"|^(?:except|raise|class|def|catch|throw|return|assert|with|if|//|[>+-]\s)\s"
    r"|^(?:\S+ +)?\d*\s*[|│]\s|^// |^\S+:\d+:\s\s|^\S+:\d+:\t|^[+-]\t"
)
# True of any failure of that tool, so they say nothing of the cause.
_GENERIC = re.compile(
    r"(?i)^traceback|\*\*\* \[|ld returned|could not compile|aborting due to|a complete log"
    r"|^npm (?:err!|error)(?: (?:code|errno|syscall|path|command|workspace|location)\b|$)"
    r"|lifecycle script|subprocess-exited-with|did not run successfully|error collecting"
    r"|^\W*error at (?:setup|teardown)|^(?:error|failed|fail) +\S+$|^failed \(|^--- fail"
    r"|^importerror while|failed to push some|command failed|linker command|linking with"
    r"|(?:test|build|compilation|run) failed|returned non-zero|exit(?:ed with)? (?:code|status)"
    r"|task failed|finished with error|script failed|^fail\s+\S+\s+[\d.]+s$|^\(fail\)"
    r"|^code: |^errno: |failed to run custom build|no solution found|\bsome errors\b|usage: "
)
_EXCEPTION = re.compile(rf"(?:E +)?(?:[\w.]+(?:Error|Exception|Exit)\b|{_QUALIFIED})")
_PREFIX = re.compile(
    r"^(?:E {2,}|npm (?:ERR!|error) |(?:FAILED|ERROR) \S+ - |make\[\d+\]: |make: "
    r"|(?:(?:\S*/)?(?:ba|z|da)?sh|\(eval\)): ?(?:eval: )?(?:(?:[^\W\d]+ )?\d+ ?: )?"
    # The label that a task runner puts before each line of a task.
    r"|[@a-z][\w@/-]*(?::[a-z][\w-]*)+: |\[[a-z][\w:-]*\] )+"
)
# What differs each time: a quoted character, an escape, a refused pattern, or a pair of branches.
_INSTANCE = re.compile(
    r"(?:\bcharacters?|\bbyte) (?:u?'.{1,12}?' )?|'(?:\\[xu][0-9a-f]+)+'|(?<=no matches found).*"
    r"|(?<=\]) +\S+ -> \S+"
)
_UNKNOWN_PROGRAM = re.compile(r"^command not found: (\S+)")
_TIME = re.compile(
    r"\b(?:(?:mon|tue|wed|thu|fri|sat|sun),? )?(?:\d\d? )?"
    r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec) +\d+\b"
    r"|\b\d{4}-\d\d-\d\d[t ][\d:_.,]+(?:z| utc)?"
)
_PIECE = re.compile(r"[^\s'\"`‘’“”()\[\]{}<>,;=]+")
_SOURCE = r"(?:py|[cm]?[jt]sx?|c|cc|cpp|o|rs|go|java|kt|rb|php|sh|sql|log|tmp)"
_PATH = re.compile(
    rf"(?:[/~]|\.\.?/|[a-z]:\\|\w+://).*|.*\.[a-z]\w*:[\d:].*|\w*makefile:\d.*|.*\.{_SOURCE}\W*"
    r"|.*[/\\].*\.(?!h\b|hpp\b)[a-z]\w{0,5}\W*|.*/\W*"
)
_WORD = re.compile(
    rf"[{UNSPACED_SCRIPTS}]|[^\W{UNSPACED_SCRIPTS}]+(?:[.\-/+][^\W{UNSPACED_SCRIPTS}]+)*\+*"
)
_VOLATILE = re.compile(
    r"(?<![a-z0-9])(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|0x[0-9a-f]+|[0-9a-f]{7,}"
    r"|v?\d+(?:[mnuµ]?s|m|h|[kmgt]i?b?|b|st|nd|rd|th)?|(?=[a-z]*\d[a-z]+\d)[a-z0-9]{12,}"
    r"|tmp[a-z0-9_]{8})(?![a-z0-9])"
)
_MISSING = re.compile(
    r"(?i)no such file|not found|not find|n(?:o|')t (?:find|open|read|load|stat|access)|not exist"
    r"|no rule to make|permission denied|missing"
)
_FILE_NAME = re.compile(r"(?<![\w.-])\.?[A-Za-z][\w.-]*(?=['\"`’]|: [A-Z]|\.?$| not found)")


def plain(output: str) -> str:
    """Return the output without terminal codes, and without its middle if it is huge."""
    output = head_and_tail(output, _MAX_END, _MAX_END)
    return _TERMINAL_CONTROL.sub("", without_colour(output)) if "\x1b" in output else output


def error_lines(output: str) -> list[str]:
    """Return the distinct lines that look like a real error: the first and the last few."""
    data = plain(output).encode("utf-8", "replace")
    lines: dict[str, None] = {}
    position = _collect(data, 0, lines)
    if position < len(data):
        ending: dict[str, None] = {}
        position = max(position, data.rfind(b"\n", 0, max(0, len(data) - 1500)) + 1)
        _collect(data, position, ending, limit=200)
        lines |= dict.fromkeys(list(ending)[-_MAX_LINES:])
    return list(lines)


def cause_lines(errors: Sequence[str]) -> list[str]:
    """Return those of `error_lines` that say what went wrong, the likeliest cause first."""
    lines = [line for line in errors if not is_generic(line)]
    # A chain of exceptions ends with the one that stopped the program; compilers start with it.
    raised = [line for line in reversed(lines) if _EXCEPTION.match(line)]
    ranked = dict.fromkeys(_PREFIX.sub("", line) for line in raised + lines)
    return list(filter(signature, ranked))


def is_harmless(line: str) -> bool:
    """Return True for a warning, a passing test or quoted source, whatever words it holds."""
    return _HARMLESS.search(line) is not None


def is_generic(line: str) -> bool:
    """Return True if any failure of its tool prints this line, so that it names no cause."""
    return _GENERIC.search(line) is not None


@lru_cache(maxsize=1024)
def signature(line: str) -> str:
    """Return the line's words without its paths, numbers, times and hashes."""
    line = _TIME.sub(" ", _PREFIX.sub("", line.strip()[: 2 * MAX_LINE]).lower())
    line = _UNKNOWN_PROGRAM.sub(r"\1 not found", _INSTANCE.sub(" ", line))
    # In `No module named 'shop.log'` the name only looks like a file.
    pairs = pairwise(["", *_PIECE.findall(line)])
    pieces = (piece for before, piece in pairs if before == "named" or not _is_path(piece))
    words = (_VOLATILE.sub("#", word) for word in _WORD.findall(" ".join(pieces)))
    text = " ".join(word for word in words if word.strip("#._-/+"))
    # Shells disagree on this wording.
    return text.replace("command not found", "not found")


def missing_file(line: str) -> str:
    """Return the name, without its folder, of the file that an error could not find or open."""
    line = line[:MAX_LINE]
    if not _MISSING.search(line):
        return ""
    for piece in _PIECE.finditer(line):
        name = piece[0].rstrip(":.").rpartition("/")[2]
        end = piece.start() + len(piece[0].rstrip(":."))
        named = _FILE_NAME.match(line, end - len(name))
        is_place = (
            line[: piece.start()].rstrip("'\"`‘ ").endswith((" in", " at", " from", " under"))
        )
        if (
            named
            and not is_place
            and _is_path(piece[0].lower())
            and not _VOLATILE.search(name.lower())
        ):
            return name
    return ""


def _is_path(piece: str) -> bool:
    return not piece.isalnum() and _PATH.fullmatch(piece) is not None


def _collect(data: bytes, position: int, lines: dict[str, None], limit: int = _MAX_LINES) -> int:
    """Add error lines from `position` on to `lines`, and return where the search stopped."""
    search = _error_pattern().search
    for _ in range(5 * limit):
        found = search(data, position) if position < len(data) else None
        if found is None:
            return len(data)
        at = found.end() - 1
        start = max(data.rfind(b"\n", position, at) + 1, position)
        start = start if at - start < MAX_LINE else at - MAX_LINE // 2
        end = data.find(b"\n", at)
        end = len(data) if end < 0 else end
        position = end + 1
        text = data[start : min(end, start + 4 * MAX_LINE)].decode("utf-8", "ignore")
        line = text.strip().rpartition("\r")[2][:MAX_LINE]
        if line and not is_harmless(line):
            lines[line] = None
            if len(lines) >= limit:
                break
    return position


@cache
def _error_pattern() -> Any:
    return re2.compile(f"(?m){_ERROR}".encode())
