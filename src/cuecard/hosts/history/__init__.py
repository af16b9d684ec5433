"""Finds the hosts' own transcripts, and reads them as the events that their hooks would send."""

from collections.abc import Mapping

from cuecard.hosts import HOSTS
from cuecard.hosts.history import claude, codex, gemini
from cuecard.hosts.history.records import Format

FORMATS: dict[str, Format] = {
    "claude": claude.FORMAT,
    "codex": codex.FORMAT,
    "gemini": gemini.FORMAT,
}


def host_folders(environ: Mapping[str, str]) -> dict[str, str]:
    """Return the folder below which each host keeps its transcripts."""
    hosts = [HOSTS[name] for name in FORMATS]
    return {host.name: str(host.user_folder(host.place(None, environ))) for host in hosts}
