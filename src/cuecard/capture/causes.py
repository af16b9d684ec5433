"""The broad cause of an error. It decides which commands could have been the cure."""

import re
from typing import Literal

Cause = Literal[
    "a missing task",
    "a missing dependency",
    "a refused connection",
    "a passing fault",
    "a missing database object",
    "a missing setting",
    "a lock or a permission",
    "a missing file",
    "a failed assertion",
    "an error in the code",
    "an error",
]

# The first that fits wins.
_CAUSES: tuple[tuple[Cause, str], ...] = (
    (
        "a missing task",
        r"missing script|no rule to make target \W[\w:-]+\W\.|no such (?:sub)?command"
        r"|unknown command"
        r"|no makefile found|not a git repository|could not find .cargo\.toml|no .pyproject\.toml",
    ),
    (
        "a missing dependency",
        r"no module named|cannot find (?:module|package|-l)|module_not_found|command not found"
        r"|: not found|not installed|importerror|\.h(?:pp)?: no such|undefined reference"
        r"|shared (?:object|librar)|unresolved import|can't find crate|unlinked crate"
        r"|failed to spawn|^(?:make: )?[\w.-]+: no such file|fixture '\w+' not found"
        r"|unrecognized arguments|could not find a version|no matching distribution",
    ),
    (
        "a refused connection",
        r"connection ?refused|econnrefused|(?:could not|couldn't|cannot|can't|failed to) connect"
        r"|on socket .*no such file|enoent \S+\.sock\b|\.sock: .*no such|not running|no response",
    ),
    (
        "a passing fault",
        r"timed? ?out|connection ?reset|econnreset|temporar|try again|rate.?limit|too many requests"
        r"|service unavailable|bad gateway|deadlock|starting up|flak|intermittent|transient"
        r"|could not resolve host|eai_again|hung up unexpectedly",
    ),
    (
        "a missing database object",
        r"(?:relation|database|role|column|schema|function|type|table) \S+ does not exist"
        r"|no such (?:table|column)|migration",
    ),
    (
        "a missing setting",
        r"(?-i:KeyError: .[A-Z][A-Z_\d]+\b)|not set|must be set|environment variable"
        r"|unbound variable|is required|improperlyconfigured",
    ),
    (
        "a lock or a permission",
        r"permission denied|eacces|not permitted|\.lock\b.*exists|is locked|in use|eaddrinuse",
    ),
    (
        "a missing file",
        r"no such file|enoent|filenotfound|no rule to make|not found|not exist|missing"
        r"|(?:not|n't) (?:find|open|read)|unable to open|no virtual environment|not a directory",
    ),
    ("a failed assertion", r"assert|expected .* (?:got|to |but)|panicked"),
    (
        "an error in the code",
        r"(?:syntax|name|type|attribute|index|reference|indentation|zerodivision)error"
        r"|error\[e\d+\]|error ts\d+|:\d+: error:|syntax error",
    ),
)

# A variable called `timeout` or `missing` says nothing of the cause.
_QUOTED_NAME = re.compile(r"(?<=['\"`‘])(?:(?P<constant>[A-Z][A-Z_\d]+)|\w+)(?=['\"`’])")


def cause_of(error: str) -> Cause:
    error = _QUOTED_NAME.sub(lambda name: "NAME" if name["constant"] else "name", error)
    return next((cause for cause, rule in _CAUSES if re.search(rule, error, re.I)), "an error")
