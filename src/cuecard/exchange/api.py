"""Brings cards, roles and runs in from a file or a folder, and writes them out."""

import os
from pathlib import Path

from cuecard.cards.identity import new_id
from cuecard.core import Call, operation
from cuecard.errors import ConflictError, InvalidError, NotFoundError
from cuecard.exchange.export import Selection, write_folder, write_lines
from cuecard.exchange.export_rules import write_rules
from cuecard.exchange.hooks import ExchangeCapability
from cuecard.exchange.journal import PastImports
from cuecard.exchange.running import run_import, runs_of
from cuecard.exchange.undo import Undo
from cuecard.roles.access import roles_of
from cuecard.schema.cards import project_shelf
from cuecard.schema.exchange import (
    Export,
    Exported,
    ExportFormat,
    Import,
    Imported,
    ImportProgress,
    ImportUndone,
    Remark,
    UndoImport,
)

_INDEXING_WAIT_S = 120
_WRITERS = {"jsonl": write_lines, "markdown": write_folder, "instructions": write_rules}
_PAGES = (".md", ".markdown", ".mdc", ".cursorrules")


@operation("POST", "/v1/imports")
def import_from(call: Call, request: Import) -> Imported:
    """Import a file or a folder, and return once its cards can be found by their words."""
    path, exchange = _path(request.path), _exchange(call)
    if not (os.path.isfile(path) or os.path.isdir(path)):
        raise NotFoundError(f"There is no file or folder {request.path}. Check the path.")
    try:
        report = run_import(call, path, request, exchange.imports)
    except PermissionError as error:
        raise InvalidError(f"Cannot read {error.filename}: {error.strerror}. Allow it.") from None
    finally:
        exchange.follower.reload()
    if not report.items:
        report.note(path.name, f"It holds nothing to import as {report.totals.format}.")
    if not request.dry_run:
        call.core.recall.wait_for_keywords(_INDEXING_WAIT_S)
    return report.result()


@operation("POST", "/v1/imports/undo")
def undo_import(call: Call, request: UndoImport) -> ImportUndone:
    """Take back this project's last import, or its last import of one path."""
    call.require_user("undo an import")
    exchange, path = _exchange(call), request.path and str(_path(request.path))
    with exchange.imports.running(new_id(), ImportProgress) as give_way:
        last = PastImports(call.core.store).last(call.workspace.project, path)
        if last is None:
            of = f" of {path}" if path else ""
            raise NotFoundError(f"This project has no import{of} to undo. Use `cuecard forget`.")
        undone = Undo(call, exchange.has_team, give_way, dry_run=request.dry_run).run(last)
    exchange.follower.reload()
    return undone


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
        run_store=runs_of(call),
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
    return _exchange(call).imports.progress(ticket)


@operation("DELETE", "/v1/imports/{ticket}", needs_project=False)
def stop_import(call: Call, ticket: str) -> ImportProgress:
    _exchange(call).imports.stop(ticket)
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


def _exchange(call: Call) -> ExchangeCapability:
    return call.core.capability(ExchangeCapability)


def _path(given: str) -> Path:
    if not os.path.isabs(given) or "\0" in given:
        raise InvalidError("path: give the absolute path of a file or a folder.")
    return Path(os.path.realpath(given))
