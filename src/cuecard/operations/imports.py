"""Brings cards, roles and runs in from a file or a folder."""

import os
from pathlib import Path

from cuecard.cards.identity import new_id
from cuecard.errors import InvalidError, NotFoundError
from cuecard.exchange.found import Reading
from cuecard.exchange.importer import Destination, Importer
from cuecard.exchange.report import Report
from cuecard.exchange.sources import source_for
from cuecard.exchange.trust import Trust
from cuecard.exchange.writer import Writer
from cuecard.operations.access import workspace_of
from cuecard.operations.app import App
from cuecard.operations.visits import Caller
from cuecard.schema.exchange import Import, Imported, ImportProgress

_INDEXING_WAIT_S = 120


def import_from(app: App, caller: Caller, request: Import) -> Imported:
    workspace = workspace_of(app, caller)
    path = _existing(request.path)
    source = source_for(path, request.format)
    reading = Reading(path, workspace.root, dates=request.dates)
    trust = Trust(by_agent=caller.origin != "user")
    report = Report(source.name, dry_run=request.dry_run)
    destination = Destination(workspace.project, lambda role: False)
    writer = Writer(app.cards, app.pace, dry_run=request.dry_run)

    def progress() -> ImportProgress:
        return ImportProgress(running=True, items=report.items, share=min(reading.share, 1))

    with app.imports.turn(request.ticket or new_id(), progress) as reading.give_way:
        Importer(app.cards, writer, destination, trust, report).run(
            reading, source.read(reading), {}
        )
    app.recall.wait_for_keywords(_INDEXING_WAIT_S)
    return report.result()


def _existing(given: str) -> Path:
    if not os.path.isabs(given) or "\0" in given:
        raise InvalidError("path: give the absolute path of a file or a folder.")
    path = Path(os.path.realpath(given))
    if not (os.path.isfile(path) or os.path.isdir(path)):
        raise NotFoundError(f"There is no file or folder {given}. Check the path.")
    return path
