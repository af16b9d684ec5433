"""Whether a change to a command can explain why its error went away.

An error about something missing does not pass by itself, so any change will do. Others may, and an
unknown option may only be hiding them, so there the change needs some evidence.
"""

import re
from collections.abc import Sequence

from cuecard.capture.causes import Cause
from cuecard.capture.steps import Step
from cuecard.shell.wrappers import ASSIGNMENT

_MAY_PASS: tuple[Cause, ...] = ("an error", "a failed assertion", "an error in the code")
_PROMOTED_WARNING = re.compile(r"\[-Werror|implied by `-D|warnings being treated as errors")
_AVOIDS_THE_FAULT = re.compile(r"(?i)offline|no.index|timeout|proxy")
# Options that change how a job is built or run, and not how much of it is done.
_ENABLES = re.compile(
    r"-[lLIDUfm]\w|-std=|-pthread|-include|-[cCpnj]\d*$|-[hUdum]$|\+\w|--(?:all-)?features"
    r"|--(?:legacy|import-mode|python|upgrade|loader"
    r"|rootdir|config|runInBand|test-threads|maxWorkers|forked|asyncio|experimental|env|target"
    r"|no-build-isolation|no-cache|no-binary|only-binary|offline|prerelease|pre$|user$|system"
    r"|break-system|rebase|no-rebase|autostash|set-upstream|host|port|username|dbname|max-old"
    r"|import$|require$|with|extra|group|index|find-links|registry|ds$|settings|openssl|edition)"
)
_SWITCH = re.compile(
    r"(?i)(?!\w*(?:seed|thread|utf8|jobs|workers))(\w+)=(?:[01]|true|false|on|off)$"
)


def explains(added: Sequence[str], failed: Step, cause: Cause) -> bool:
    if _PROMOTED_WARNING.search(f"{failed.error}\n{failed.ending}"):
        return any(word.startswith(("-D", "-I", "-std=", "-include")) for word in added)
    if cause == "a passing fault":
        return any(map(_AVOIDS_THE_FAULT.search, added))
    options = [word for word in added if word.startswith(("-", "+"))]
    if flips_a_switch(added, failed, cause):
        return False
    if cause not in _MAY_PASS or not options or any(map(ASSIGNMENT.match, added)):
        return True
    said = set(re.findall(r"[a-z]+", failed.error.lower())) - {"no", "to", "error", "test", "all"}
    return any(
        _ENABLES.match(option)
        or re.search(rf"(?<![\w-]){re.escape(option.partition('=')[0])}\b", failed.ending)
        or (option.startswith("--") and said.intersection(re.findall(r"[a-z]{2,}", option.lower())))
        for option in options
    )


def flips_a_switch(words: Sequence[str], failed: Step, cause: Cause) -> bool:
    """`RUN_SLOW=0` after a failed assertion may only skip it, unless the output names it."""
    switches = (found[1] for word in words if (found := _SWITCH.match(word)))
    return cause == "a failed assertion" and any(
        not re.search(rf"\b{name}\b", failed.ending) for name in switches
    )
