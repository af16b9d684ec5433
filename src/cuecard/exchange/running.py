"""Runs an import: one that was asked for, or one of a followed file that has changed."""

import os
from collections.abc import Iterator
from pathlib import Path

from cuecard.cards.identity import new_id
from cuecard.core import Call, Caller, Core
from cuecard.exchange.destination import BatchWriter, Destination
from cuecard.exchange.import_queue import ImportQueue
from cuecard.exchange.importer import Importer, ImportReport, RecordImporter
from cuecard.exchange.journal import FollowedFile, Journal, PastImports
from cuecard.exchange.reading import Found, SourceReading
from cuecard.exchange.trust import Trust, is_committed
from cuecard.roles.access import roles_of
from cuecard.runs.hooks import RunsCapability
from cuecard.runs.store import RunStore
from cuecard.schema.exchange import Import, Imported, ImportProgress
from cuecard.schema.projects import Workspace


def run_import(call: Call, path: Path, request: Import, queue: ImportQueue) -> ImportReport:
    # The readers load on first use, so that no other request waits for them.
    from cuecard.exchange.sources import other_formats_in, source_for

    workspace, source = call.workspace, source_for(path, request.format)
    names = [request.source_project] if request.source_project else _project_names(call)
    reading = SourceReading(path, workspace.root, names, request.dates)
    trust = Trust(by_agent=call.origin != "user", committed=is_committed(path, workspace))
    report = ImportReport(source.name, dry_run=request.dry_run)
    journal = Journal(call.core.store, workspace.project, str(path), by_agent=trust.by_agent)

    def progress() -> ImportProgress:
        return ImportProgress(running=True, items=report.items, share=min(reading.progress, 1))

    with queue.running(request.ticket or new_id(), progress) as reading.give_way:
        _store(call, reading, source.read(reading), trust, report, journal)
    for other in other_formats_in(path, source) if path.is_dir() and not request.format else ():
        report.note(path.name, f"The folder holds another format too. Add --from {other} for that.")
    return report


def import_again(
    core: Core, workspace: Workspace, queue: ImportQueue, file: FollowedFile
) -> Imported:
    """Take a followed file's changes, as a further part of the import that began to follow it."""
    from cuecard.exchange.sources.instructions import read_again

    settings = core.settings.get(workspace.project)
    call = Call(core, Caller("user", workspace.root), workspace, settings, False, None)
    reading = SourceReading(Path(workspace.root, file.source), workspace.root, _project_names(call))
    trust = Trust(by_agent=file.by_agent, unattended=True)
    report = ImportReport("instructions", dry_run=False)
    journal = Journal(core.store, "", "", by_agent=file.by_agent, import_id=file.import_id)
    with queue.running(new_id(), ImportProgress, is_paced=False) as reading.give_way:
        if file in PastImports(core.store).followed():  # An undo may have come in between.
            _store(call, reading, read_again(reading, file.digest), trust, report, journal)
    return report.result()


def runs_of(call: Call) -> RunStore:
    return call.core.capability(RunsCapability).runs.store


def _store(
    call: Call,
    reading: SourceReading,
    found: Iterator[Found],
    trust: Trust,
    report: ImportReport,
    journal: Journal,
) -> None:
    core, roles = call.core, roles_of(call)
    writer = BatchWriter(core.cards, journal, reading.give_way, dry_run=report.totals.dry_run)
    destination = Destination(call.workspace, writer, roles.consolidations)
    records = RecordImporter(
        destination, trust, report, roles.registry, runs_of(call), core.projects
    )
    Importer(reading, records).run(found)


def _project_names(call: Call) -> list[str]:
    """Return the names by which others may know this project: its folders' and its remote's."""
    project = call.core.projects.describe(call.workspace.project)
    paths = [*project.places, call.workspace.root, *filter(None, [project.origin])]
    return [os.path.basename(path) for path in paths]
