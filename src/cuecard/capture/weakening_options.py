"""Changes that make a command pass by doing less, or that change nothing of substance."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from cuecard.capture.jobs import Job
from cuecard.wordlists import word_set

_DOES_LESS = re.compile(
    r"--(?:force|skip|ignore|exclude|deselect|only|omit|filter|grep|dry|allow-(?:empty"
    r"|dirty|no)|no-(?:verify$|run|deps|fail|strict|error|check$|test|cov|default-features|optional)"
    r"|help|version|list|collect-only|co$|lf$|last-failed|stepwise|exit-zero|if-present|keep-going"
    r"|passwithnotests|test-?(?:name|path|skip|only)|update-?snap|snapshot-update|reruns|retr"
    r"|continue-on|max-warnings|cov-fail-under|transpile-only|cap-lints|just-print|fix$|disable)"
    r"|--(?:no-(?:lint|type|hook|script|warn|dev)|(?:fast|quick|check|abort|quit|limit|mock)\b(?!-)"
    r"|lenient|smoke|partial|permissive|audit-level)|-dndebug|\w+=\S*(?:tests?/\S+\.|::|test_\w+\.)"
    r"|\w*flags=$|(?:-x|--strategy\S*=)?(?:ours|theirs)$"
    r"|-wno-|-fpermissive|-fsyntax-only|-a ?warnings|.*unresolved-symbols|on_error_stop=(?:0|off)"
    r"|\w*(?:skip|ignore|bypass|disable|update|optimize|allow_no)\w*=|(?:husky|\w*hooks?)=0"
    r"|core\.hookspath|(?:tests?|filter|only|addopts)=|-d[\w.]*(?:skip|ignore)|/dev/null$"
    r"|\w*(?:flags|opts|args)=.*(?:-wno-|-w\b|-a ?warnings|cap-lints|-k |--deselect|--ignore)"
)
_HARMLESS = re.compile(r"--(?:force-(?:reinstall|recreate)|ignore-installed|only-binary)")
_DOES_LESS_IN = {
    "pytest": word_set("-k -m -h"),
    "cargo": word_set("-p --package --lib --bin --bins --test --doc --example"),
    "make": word_set("-i -k -n -t -q"),
    "cc": word_set("-c -E -S -w"),
    "git": word_set("-f -n -D -uf -fu -nm -anm -nam -X -s"),
    "python": word_set("-O -OO"),
    "npm": word_set("-f -t -u -g"),
    "go": word_set("-run -short"),
    **dict.fromkeys(("jest", "vitest", "mocha", "unittest"), word_set("-t -u -g -k")),
}
_STRICT = re.compile(
    r"-W(?:error|all|extra)?(?:=|$)|-D$|-pedantic|--(?:strict|locked|frozen|check|all|workspace|deny"
    r"|cov|require-hashes|ff-only|exit-code|features)|ON_ERROR_STOP|CI=|\w*STRICT\w*="
    r"|\w+=.*(?:-Werror|-D ?warnings)"
)
_COSMETIC = re.compile(
    r"-[vqxs]+$|-r[a-zA-Z]$|--(?:verbose|quiet|silent|tb|no-header|(?:no-)?colou?r|(?:no-)?progress"
    r"|durations|maxfail|nocapture|capture|showlocals|reporter|loglevel|log-|disable-warnings"
    r"|disable-pip-version-check|no-audit|no-fund|no-pager)|--$|-Wall$|-Wextra$|-g$"
    r"|(?:NO_COLOR|FORCE_COLOR|RUST_BACKTRACE|RUST_LOG|DEBUG|VERBOSE|V|PYTHONUNBUFFERED)="
    r"|(?i:\w*(?:version_check|update_notifier|no_auto_update|telemetry)\w*=)"
)


def does_less(job: Job, added: Sequence[str], removed: Sequence[str]) -> bool:
    own = _DOES_LESS_IN.get(job.tool, frozenset())
    if job.tool == "npm" and job.purpose == "install":
        own = word_set("-f")
    elif (job.tool, job.task) == ("cargo", "run"):
        own = frozenset()
    for word in added:
        if _DOES_LESS.match(word.lower()) and not _HARMLESS.match(word):
            return True
        if word in job.arguments and word.partition("=")[0] in own:
            return True
        if job.tool == "pytest" and word.startswith("-k"):
            return True
        if job.tool == "git" and word.startswith("+"):
            return True
    if job.tool == "gradle" and "-x" in job.arguments and added:
        return True
    if "-h" in added and job.arguments[-1:] == ("-h",):
        return True
    return any(_STRICT.match(word) for word in removed)


def switches_off(words: Sequence[str]) -> bool:
    """Whether a set-up command, such as `export HUSKY=0`, makes later commands do less."""
    settings = (w.lower() for w in words if not (w.startswith(("-", "/dev/")) or is_cosmetic(w)))
    return any(_DOES_LESS.match(word) or "hooks/" in word for word in settings)


def is_cosmetic(word: str) -> bool:
    """It changes only what is printed."""
    return _COSMETIC.match(word) is not None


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
