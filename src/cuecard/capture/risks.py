"""Fixes that an agent should not be told of until the user has seen them."""

import os
import re
from collections.abc import Iterator

from cuecard.cards.worktree import SKIPPED_FOLDERS
from cuecard.shell import commands as shell
from cuecard.shell.commands import Command
from cuecard.shell.wrappers import SHELLS, program_name
from cuecard.wordlists import word_set

_DOWNLOADS = word_set("curl wget fetch http iwr")
_RAISES = re.compile(r"(?<![\w.-])(?:sudo|doas|pkexec|su|runuser)['\"]?\s")
_DELETES = word_set("rm rmdir unlink shred mv")
_INTERPRETERS = SHELLS | word_set("python node perl ruby php eval source . iex")
_UNVERIFIED = re.compile(
    r"(?i)--(?:insecure|trusted-host|allow-insecure|no-check-cert|no-gpg|nogpg|allow-unauth"
    r"|allow-untrusted|no-(?:ssl-)?verify|skip-tls|disable-tls)|ssl_?no_?verify|insecure"
    r"|(?:verify[\w-]*|strict.ssl|reject_unauthorized|gpgsign|gpgcheck|check.revoke|keychecking)"
    r"[= ]+\W?(?:false|0|no|off)\b|sslmode=disable|gonosum|gosumdb=off|trusted.host"
    r"|\bcurl\b[^|;&]* -[a-z]*(?-i:k)|safe\.directory\W+\*|ca_bundle=(?:\s|''|\"\")"
)
_DISCARDS = re.compile(
    r"(?i)\bgit\b[^|;&]* (?:reset --hard|clean -\w*f|stash (?:drop|clear))|\bdropdb\b"
    r"|\b(?:drop (?:table|database|schema)|truncate)\b|\bdown\b.* (?:-v|--volumes)\b"
)
_URL = re.compile(r"(?i)\b[a-z][a-z\d+]*://[^\s'\"]+|\b\w+@[\w.-]+\.[a-z]+:[^\s'\"]+|\bgithub:\S+")
# A source of packages is an address even when it has no scheme, or is in a variable.
_INDEX = re.compile(r"(?i)(?:index[-_]url|registry|proxy|find[-_]links)[= ]+\W?(\$\S+|\w+\.\w\S*)")
_HOST = re.compile(r"(?i)[a-z][\w-]*(?:\.[\w-]+)*\.[a-z]{2,}[/:].*")
# The address of a database on this machine brings in nothing from outside.
_LOCAL = re.compile(r"(?!\S*https?:)[\w+]+://(?:[^/@]*@)?(?:localhost|127\.0\.0\.1)?(?:[:/]|$)")


def risk_of(worked: str, failed: str, folder: str, root: str) -> str:
    """Why the fix is held, or nothing."""
    if runs_a_download(worked):
        return "it runs a download"
    if _RAISES.search(worked):
        return "it uses sudo"
    if any(not path.startswith(root + os.sep) for path in _deleted(worked, folder)):
        return "it deletes outside the worktree"
    if _UNVERIFIED.search(worked):
        return "it turns off verification"
    if any(not _LOCAL.match(url) for url in _addresses(worked) - _addresses(failed)):
        return "it names a new URL"
    discards = _DISCARDS.search(worked) or any(map(_deletes_a_folder, shell.read(worked)))
    return "it discards work or data" if discards else ""


def runs_a_download(text: str) -> bool:
    programs = {program_name(words[0]) for each in shell.read(text) for words in each.layers}
    return bool(programs & _DOWNLOADS and programs & _INTERPRETERS)


def downloads(command: Command) -> bool:
    is_clone = command.program == "git" and command.operands[:1] == ["clone"]
    return is_clone or command.program in _DOWNLOADS


def _deletes_a_folder(command: Command) -> bool:
    """Return True if it deletes a whole folder that no build or installer would make again."""
    if command.program != "rm" or not any(re.match(r"-\w*[rR]|--rec", w) for w in command.words):
        return False
    parts = (path.split("/") for path in command.operands)
    return any(SKIPPED_FOLDERS.isdisjoint(each) and "cache" not in str(each) for each in parts)


def _addresses(text: str) -> set[str]:
    fetched = (word for each in shell.read(text) if downloads(each) for word in each.operands)
    return {*_URL.findall(text), *_INDEX.findall(text), *filter(_HOST.fullmatch, fetched)}


def _deleted(text: str, cwd: str) -> Iterator[str]:
    for command, folder in shell.with_folders(text, cwd):
        paths = command.operands if command.program in _DELETES else []
        if command.program == "find" and {"-delete", "rm"} & set(command.words):
            paths = [os.path.join(path, "*") for path in command.operands[:1]]
        if command.program in _DELETES and command.layers[0][0] == "xargs":
            paths = ["/"]
        for path in paths:
            resolved = shell.absolute(path, folder)
            # What a variable holds is not known.
            yield "/" if "$" in resolved or "`" in resolved else resolved
