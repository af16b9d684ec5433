"""One finished shell command as capture sees it: its actions, and what its error tells."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from cuecard.schema.events import Judgement
from cuecard.shell.actions import Script, script_of
from cuecard.shell.jobs import Job
from cuecard.shell.judge import fails_tests
from cuecard.shell.signatures import signature
from cuecard.shell.wrappers import program_name

Cause = Literal["transient", "absent", "assertion", ""]

# The first that fits wins. An error that fits none, as in another language, needs more evidence.
_CAUSES: dict[Cause, re.Pattern[str]] = {
    "transient": re.compile(
        r"(?i)timed? ?out|deadline|connection ?reset|econnreset|temporar|try again|rate.?limit"
        r"|too many requests|unavailable|bad gateway|deadlock|starting up|flak|intermittent"
        r"|transient|internal (?:server )?error|resolve host|eai_again|hung up"
    ),
    "absent": re.compile(
        r"(?i)\bno (?:such|\w+ (?:named|found|to make|defined|environment)|matching)|enoent|eacces"
        r"|(?:not|n't|unable to|failed to) (?:be )?(?:found|find|locate|installed|set|exist|running"
        r"|defined|configured|connect|open|read|load|spawn|resolve|recognized|permitted|a )"
        r"|not_?found|missing|un(?:defined|declared|resolved|recognized|known|bound)|refused|denied"
        r"|required|must be set|expired|importerror|(?-i:KeyError: .NAME)"
    ),
    "assertion": re.compile(r"(?i)assert|expect(?:ed .* (?:got|to |but)|\()|panicked"),
}
# A variable called `timeout` or `missing` says nothing of the cause.
_QUOTED_NAME = re.compile(r"(?<=['\"`‘])(?:(?P<constant>[A-Z][A-Z_\d]+)|\w+)(?=['\"`’])")
_MOST_WORDS_OF_A_REFUSAL = 6


@dataclass(frozen=True)
class Step:
    """A command, the folder that the host reported with it, and how it was judged."""

    command: str
    cwd: str
    judged: Judgement

    @cached_property
    def script(self) -> Script:
        word, command = self.refused_word, self.command
        # To zsh, `app/(shop)/a.ts` is one word, and to the parser it is not.
        return script_of(command.replace(word, f"'{word}'") if "(" in word else command, self.cwd)

    @property
    def error(self) -> str:
        return self.judged.error

    @property
    def errors(self) -> str:
        return f"{self.judged.error}\n{self.judged.other_errors}"

    @cached_property
    def output(self) -> str:
        return f"{self.errors}\n{self.judged.ending}"

    @cached_property
    def cause(self) -> Cause:
        error = _QUOTED_NAME.sub(lambda name: "NAME" if name["constant"] else "name", self.error)
        return next((cause for cause, words in _CAUSES.items() if words.search(error)), "")

    @property
    def failed_tests(self) -> bool:
        """Whether tests of the code ran and failed, so that the command itself did its work."""
        return self.cause == "assertion" or fails_tests(self.judged.ending)

    @property
    def refused_word(self) -> str:
        """The word that the shell took for a pattern of files, though it looks like none."""
        word = self.error.rpartition(" ")[2]
        return word if "no matches" in self.error and re.search(r"[\[(]\w|[=?]", word) else ""

    def mentions(self, word: str) -> bool:
        """Return True if the output has the word, whole."""
        return has_word(self.output, word)

    def lacks(self, program: str) -> bool:
        """Return True if the error is only that this program is not there."""
        return signature(self.error) == f"{program} not found"

    def blames(self, job: Job) -> bool:
        """Return True if the error is that the job's program, wrapper or task is not there."""
        names = {program_name(word) for word in (*job.wrappers, *job.head) if word[:1] != "-"}
        if self.cause != "absent":
            # In any language, a shell says `name: not found` in a few words.
            speaker, *rest = self.error.replace("：", ": ").split() or [""]
            is_refusal = len(rest) < _MOST_WORDS_OF_A_REFUSAL and "error" not in self.error.lower()
            return is_refusal and not self.cause and speaker.rstrip(":") in names
        # In `python: No module named x`, the program only speaks.
        speaker, _, said = self.error.partition(": ")
        said = self.error if len(said.split()) < 4 or "no such file" in said.lower() else said
        return any(has_word(said, name.removeprefix("./")) for name in names - {"", "run"})


def has_word(text: str, word: str) -> bool:
    return bool(word) and re.search(rf"(?<![\w-]){re.escape(word)}(?![\w/-])", text) is not None
