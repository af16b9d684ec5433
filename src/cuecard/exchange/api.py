"""Brings cards, roles and runs in from a file or a folder, and writes them out."""

import os
from pathlib import Path

from cuecard.cards.identity import new_id
from cuecard.core import Call, operation
from cuecard.errors import ConflictError, InvalidError, NotFoundError
from cuecard.exchange.destination import BatchWriter, Destination
from cuecard.exchange.export import Selection, write_folder, write_lines
from cuecard.exchange.export_rules import write_rules
from cuecard.exchange.hooks import ExchangeCapability
from cuecard.exchange.import_queue import ImportQueue
from cuecard.exchange.importer import Importer, ImportReport, RecordImporter
from cuecard.exchange.reading import SourceReading
from cuecard.exchange.trust import Trust, is_committed
from cuecard.roles.access import roles_of
from cuecard.runs.hooks import RunsCapability
from cuecard.runs.store import RunStore
from cuecard.schema.cards import project_shelf
from cuecard.schema.exchange import (
    Export,
    Exported,
    ExportFormat,
    Import,
    Imported,
    ImportProgress,
    Remark,
)
from cuecard.schema.projects import Workspace

_INDEXING_WAIT_S = 120
_WRITERS = {"jsonl": write_lines, "markdown": write_folder, "instructions": write_rules}
_PAGES = (".md", ".markdown", ".mdc", ".cursorrules")


@operation("POST", "/v1/imports")
def import_from(call: Call, request: Import) -> Imported:
    """Import a file or a folder, and return once its cards can be found by their words."""
    workspace, path = call.workspace, _path(request.path)
    if not (os.path.isfile(path) or os.path.isdir(path)):
        raise NotFoundError(f"There is no file or folder {request.path}. Check the path.")
    try:
        report = _import(call, workspace, path, request)
    except PermissionError as error:
        raise InvalidError(f"Cannot read {error.filename}: {error.strerror}. Allow it.") from None
    if not report.items:
        report.note(path.name, f"It holds nothing to import as {report.totals.format}.")
    if not request.dry_run:
        call.core.recall.wait_for_keywords(_INDEXING_WAIT_S)
    return report.result()


@operation("POST", "/v1/exports")
def export_to(call: Call, request: Export) -> Exported:
    project, path = call.workspace.project, _path(request.path)
    if request.all:
        call.require_user("export other projects, personal cards and roles")
    format = _export_format(request, path)
    totals = Exported(exported=0, path=str(path), format=format)
    roles = roles_of(call)
    selection = Selection(
        card_store=call.core.cards,
        run_store=_runs(call),
        role_store=roles.registry,
        consolidations=roles.consolidations,
        projects=call.core.projects,
        project=project,
        root=call.workspace.root,
        everything=request.all,
        give_way=call.core.pace.give_way,
    )
    try:
        _WRITERS[format](selection, path, totals)
    except OSError as error:
        raise InvalidError(f"Cannot write {path}: {error.strerror}. Name another place.") from None
    has_more = set(call.core.cards.shelves()) - {project_shelf(project)} or roles.registry.ids()
    if has_more and not request.all and format != "instructions":
        reason = "It holds this project only. --all adds your own cards, roles and other projects."
        totals.notes.append(Remark(where=path.name, reason=reason))
    return totals


@operation("GET", "/v1/imports/{ticket}", needs_project=False)
def import_progress(call: Call, ticket: str) -> ImportProgress:
    return _imports(call).progress(ticket)


@operation("DELETE", "/v1/imports/{ticket}", needs_project=False)
def stop_import(call: Call, ticket: str) -> ImportProgress:
    _imports(call).stop(ticket)
    return ImportProgress()


def _export_format(request: Export, path: Path) -> ExportFormat:
    from cuecard.exchange.sources.instructions import is_instructions

    if path.is_dir() or request.path.endswith(("/", os.sep)):
        return request.format or "markdown"
    names = (request.path, str(path))
    if request.format == "instructions" or not any(n.lower().endswith(_PAGES) for n in names):
        return request.format or "jsonl"
    if request.format:
        other = "a file ending in .jsonl" if request.format == "jsonl" else "a folder"
        raise InvalidError(
            f"{path.name} is a Markdown page. Name {other}, or use --format instructions."
        )
    if path.exists() and not any(map(is_instructions, names)):
        raise ConflictError(
            f"{path} is no instruction file, so it stays. To add the rules to it all the same,"
            " use --format instructions."
        )
    return "instructions"


def _imports(call: Call) -> ImportQueue:
    return call.core.capability(ExchangeCapability).imports


def _import(call: Call, workspace: Workspace, path: Path, request: Import) -> ImportReport:
    # The readers load on first use, so that no other request waits for them.
    from cuecard.exchange.sources import other_formats_in, source_for

    source = source_for(path, request.format)
    names = [request.source_project] if request.source_project else _project_names(call, workspace)
    reading = SourceReading(path, workspace.root, names, request.dates)
    trust = Trust(by_agent=call.origin != "user", committed=is_committed(path, workspace))
    report = ImportReport(source.name, dry_run=request.dry_run)

    def progress() -> ImportProgress:
        return ImportProgress(running=True, items=report.items, share=min(reading.progress, 1))

    with _imports(call).running(request.ticket or new_id(), progress) as give_way:
        reading.give_way = give_way
        roles = roles_of(call)
        writer = BatchWriter(call.core.cards, give_way, dry_run=request.dry_run)
        destination = Destination(workspace, writer, roles.consolidations)
        records = RecordImporter(
            destination, trust, report, roles.registry, _runs(call), call.core.projects
        )
        Importer(reading, records).run(source.read(reading))
    for other in other_formats_in(path, source) if path.is_dir() and not request.format else ():
        report.note(path.name, f"The folder holds another format too. Add --from {other} for that.")
    return report


def _project_names(call: Call, workspace: Workspace) -> list[str]:
    """Return the names by which another tool may know this project: those of its folders."""
    places = call.core.projects.describe(workspace.project).places
    return [os.path.basename(folder) for folder in [*places, workspace.root]]


def _runs(call: Call) -> RunStore:
    return call.core.capability(RunsCapability).runs.store


def _path(given: str) -> Path:
    if not os.path.isabs(given) or "\0" in given:
        raise InvalidError("path: give the absolute path of a file or a folder.")
    return Path(os.path.realpath(given))
