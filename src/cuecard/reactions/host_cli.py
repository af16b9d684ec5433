"""A host's own CLI as the model, with the login that the user already has."""

import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from subprocess import CompletedProcess

from cuecard.masking import excerpt
from cuecard.reactions.children import Children
from cuecard.reactions.host_programs import PROGRAMS
from cuecard.reactions.models import Answer, Question, SetupError

# Hosts read `@path` in a prompt as an order to attach that file.
_HARMLESS_AT = "\N{FULLWIDTH COMMERCIAL AT}"
# The first mutes our hooks. The second swaps Gemini's long coding prompt for ours.
_ENVIRONMENT = {"CUECARD_DISABLE": "1", "GEMINI_SYSTEM_MD": "1"}


@dataclass(frozen=True)
class HostCli:
    program: str
    model: str
    children: Children
    scratch: str
    """Programs run in a folder in here, so that they see no project."""

    def answer(self, question: Question, deadline: float) -> Answer:
        path = shutil.which(self.program) if self.program else None
        if path is None:
            raise SetupError(
                f"{self.program or 'A host CLI'} is not on the manager's PATH. Install it and run"
                " `cuecard manager stop`, or choose another reactions.provider."
            )
        program, folder = PROGRAMS[self.program], Path(self.scratch, self.program)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)

        def run(arguments: list[str], stdin: str = "") -> CompletedProcess[str]:
            return self.children.run([path, *arguments], stdin, str(folder), _ENVIRONMENT, deadline)

        arguments = program.arguments(folder, lambda query: run(query).stdout)
        arguments += [f"--model={self.model}"] if self.model else []
        done = run(arguments, f"{question.system}\n\n{question.user}".replace("@", _HARMLESS_AT))
        answer = program.answer(done.stdout)
        if done.returncode:
            said = answer.text or "".join((done.stdout or done.stderr).strip().splitlines()[-1:])
            raise SetupError(
                f"{self.program} failed ({' '.join(excerpt(said, 200).split())})."
                f" Run `{self.program}` to check that it is logged in."
            )
        return replace(answer, text=answer.text.replace(_HARMLESS_AT, "@"))
