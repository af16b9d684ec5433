"""Scanning, searching and forgetting the history."""

import os
from collections import Counter

from cuecard import purging
from cuecard.core import Call, operation
from cuecard.errors import InvalidError
from cuecard.history import statements
from cuecard.history.digest import EVERY_PROJECT
from cuecard.history.hooks import HistoryCapability
from cuecard.history.scan import Chosen, Scan
from cuecard.history.search import count_sessions, search, unknown_words
from cuecard.history.turns import project_path
from cuecard.hosts.history import FORMATS
from cuecard.schema.history import (
    HistoryForgotten,
    HistoryResults,
    ScanHistory,
    Scanned,
    ScanProgress,
    SearchHistory,
    Survey,
)
from cuecard.text import counted


@operation("POST", "/v1/history/survey")
def survey(call: Call, request: ScanHistory) -> Survey:
    """Count the sessions that a scan would read. Only their first records are read, none kept."""
    call.require_user("scan the history")
    history = call.core.capability(HistoryCapability)
    with history.scanning() as scan:
        hosts = Counter(session.first.host for session, _ in _choose(call, scan, request))
    digest = history.digest()
    agreed = bool(digest and digest.is_agreed(_project(call, request.all)))
    return Survey(sessions=hosts.total(), hosts=dict(hosts), agreed=agreed)


@operation("POST", "/v1/history/scans")
def scan_history(call: Call, request: ScanHistory) -> Scanned:
    """Read what is new in the transcripts. Calling it is the user's agreement to later ones too."""
    call.require_user("scan the history")
    core, history = call.core, call.core.capability(HistoryCapability)
    with history.scanning(request.ticket) as scan:
        chosen, result = _choose(call, scan, request), scan.result
        digest = history.open_digest()
        digest.agree(_project(call, request.all), request.folders.items())
        scan.read(chosen, digest, history.learner)
        for project in dict.fromkeys(workspace.project for _, workspace in chosen):
            result.drafts += statements.draft(core, digest, project)
    result.drafts.sort(key=lambda lesson: -lesson.sessions)
    # A later session may have disproved what an earlier one taught.
    kept = core.cards.get_many(lesson.id for lesson in result.fixes)
    fixes = {lesson.id: lesson for lesson in result.fixes if lesson.id in kept}
    result.fixes = [lesson for lesson in fixes.values() if kept[lesson.id].status != "retired"]
    result.cards = len(result.fixes) + len(result.drafts)
    if any(workspace.project == call.workspace.project for _, workspace in chosen):
        result.commands = history.learner.command_lines(call.workspace)
        result.corrections = len(statements.topics(core, digest, call.workspace.project))
    return result


@operation("GET", "/v1/history/scans/{ticket}", needs_project=False)
def scan_progress(call: Call, ticket: str) -> ScanProgress:
    return call.core.capability(HistoryCapability).progress(ticket)


@operation("DELETE", "/v1/history/scans/{ticket}", needs_project=False)
def stop_scan(call: Call, ticket: str) -> ScanProgress:
    call.core.capability(HistoryCapability).stop(ticket)
    return ScanProgress()


@operation("POST", "/v1/history/search")
def search_history(call: Call, request: SearchHistory) -> HistoryResults:
    """Return the past sessions of this project that fit a question or changed a file."""
    if not (request.query.strip() or request.file):
        raise InvalidError("query: it is empty. Say what to look for, or name a file.")
    workspace, digest = call.workspace, call.core.capability(HistoryCapability).digest()
    if digest is None or not digest.is_agreed(workspace.project):
        who = "The user can run" if call.origin == "agent" else "Run"
        note = f"This project's history has not been read. {who} `cuecard history scan`."
        return HistoryResults(results=[], note=note)
    path = request.file and project_path(
        os.path.realpath(os.path.join(workspace.cwd, request.file.replace("\0", ""))),
        workspace.root,
    )
    # An agent's own session would always fit best: it holds the very question.
    own = call.session if call.origin == "agent" else None
    results = search(digest, workspace.project, request.query, path, request.limit, own)
    count, notes = count_sessions(digest, workspace.project), []
    if not results:
        notes.append(f"Nothing fits in {counted(count, 'past session')}.")
    if count and (unknown := unknown_words(digest, workspace.project, request.query)):
        notes.append(f"No session mentions {', '.join(word[:40] for word in unknown)}.")
    return HistoryResults(results=results, note=" ".join(notes))


@operation("DELETE", "/v1/history")
def forget_history(call: Call, all: bool = False) -> HistoryForgotten:
    """Erase the digest and what was learned from it, but for the cards that the user accepted."""
    call.require_user("forget the history")
    core, history = call.core, call.core.capability(HistoryCapability)
    with history.without_scans():
        if (digest := history.digest()) is None:
            return HistoryForgotten(sessions=0, drafts=0, fixes=0)
        projects = core.projects.ids() if all else [call.workspace.project]
        drafts = [card for project in projects for card in statements.waiting(core, project)]
        fixes = [card for project in projects for card in history.learner.forget_history(project)]
        sessions = digest.forget(_project(call, all))
        purging.purge_cards(core, [*drafts, *fixes])
    return HistoryForgotten(sessions=sessions, drafts=len(drafts), fixes=len(fixes))


def _project(call: Call, all: bool) -> str:
    return EVERY_PROJECT if all else call.workspace.project


def _choose(call: Call, scan: Scan, request: ScanHistory) -> Chosen:
    here = call.workspace if request.all else call.unpaused_workspace
    for host, folder in request.folders.items():
        if host not in FORMATS or not _is_absolute(folder):
            raise InvalidError(f"folders: give an absolute path for any of {', '.join(FORMATS)}.")
    for folder in request.also:
        if not _is_absolute(folder):
            raise InvalidError("also: give the absolute path of the folder as it was.")
    return scan.choose(
        request.folders.items(),
        lambda project: request.all or project == here.project,
        register=request.all,
        here=here,
        also=request.also,
    )


def _is_absolute(path: str) -> bool:
    return os.path.isabs(path) and "\0" not in path
