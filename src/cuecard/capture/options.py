"""What an option or a variable does to a check, going by the words that all tools use."""

import re
from difflib import SequenceMatcher

from cuecard.shell.jobs import Job
from cuecard.wordlists import word_set

_WEAKENS = re.compile(
    # It switches something off, or overrides an objection.
    r"no|dont|without|off|disable\w*|skip\w*|ignor\w+|bypass|force|unsafe|insecure|break|allow"
    r"|lenient|permissive|fpermissive|wno|ndebug|suppress|accept|retr(?:y|ies)|reruns?|continue"
    r"|keep|update|snapshots?|max|under|cap|zero|present|abort|hooks?|hookspath|optimize|mock"
    # It selects a part of the work, or only pretends to do it.
    r"|only|exclude|omit|filter|grep|select|deselect|pattern|match|tags?|tests?|examples?|lib|lf"
    r"|failed|changed|since|limit|fast|quick|short|smoke|partial|dry|noop|check|just|addopts"
    # It asks for another platform.
    r"|target|platform|(?:go)?(?:os|arch)"
)
# These change how a job gets what it needs, and leave its checks alone.
_HARMLESS = re.compile(
    r"no-(?:cache|project|binary|build-isolation|index|rebase|daemon|input)|force-re\w+|only-binary"
    r"|ignore-installed|allow-unrelated|max-(?:old|workers)|test-threads|lock-only"
)
_OFF = word_set("0 false off no none never /dev/null ours theirs")
_SELECTS = word_set("-k -m -t -g -e -p -x -run --package --bin")
_COSMETIC = re.compile(
    r"-[vqs]+$|-[vqxs]*x[vqs]*$|-r[a-zA-Z]$|--$|-Wall$|-Wextra$|-count=1$"
    r"|(?i:(?:--?|\w*_)?(?:no[-_]|force_|disable[-_](?:pip-)?)?(?:verbos\w+|quiet|silent|tb|header"
    r"|colou?rs?|progress|durations|maxfail|(?:no)?capture|showlocals|reporter|log[-_]?level"
    r"|audit|fund|pager|backtrace|debug|telemetry|version[-_]check)(?:=|$))"
    r"|--disable-warnings|(?:V|RUST_LOG|PYTHONUNBUFFERED)="
)


def is_cosmetic(word: str) -> bool:
    """Return True if the option or variable changes only what is printed."""
    return _COSMETIC.match(word) is not None


def weakens(name: str, value: str, job: Job) -> bool:
    """Return True if an option or a variable switches off or narrows what the job checks."""
    if _HARMLESS.search(name):
        return False
    if name in _SELECTS and (job.is_check or job.purpose == "build"):
        return True
    value = value.lower()
    if value in _OFF and "seed" not in name.lower() and not name.startswith(("-n", "-j", "-O")):
        return True
    # `-DskipTests` and `SKIP_SLOW` have words in them, and `CFLAGS=-w` has options.
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", re.sub(r"^-D|^TEST_(?=\w)", "", name))
    inner = (word.partition("=") for word in value.split() if word.startswith("-"))
    return any(_WEAKENS.fullmatch(word.lower()) for word in words) or any(
        option in ("-w", "-a") or weakens(option, given, job) for option, _, given in inner
    )


def is_typo(typed: str, meant: str) -> bool:
    # `python3` for `python`, or another port or version, is knowledge and no slip of the finger.
    if (
        re.sub(r"[\d.]", "", typed) == re.sub(r"[\d.]", "", meant)
        or max(len(typed), len(meant)) > 200
    ):
        return False
    typed, meant = typed.lower().lstrip("-"), meant.lower().lstrip("-")
    if len(typed) > 2 and re.sub(r"(.)\1", r"\1", typed) == meant:
        return True
    if min(len(typed), len(meant)) < 3:
        return False
    if sorted(typed) == sorted(meant):
        return True
    changes = SequenceMatcher(None, typed, meant, autojunk=False).get_opcodes()
    distance = sum(max(i2 - i1, j2 - j1) for tag, i1, i2, j1, j2 in changes if tag != "equal")
    return distance <= (2 if min(len(typed), len(meant)) >= 8 else 1)
