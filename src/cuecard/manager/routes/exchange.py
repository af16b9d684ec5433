from fastapi import APIRouter

from cuecard.manager.routes.parameters import TheApp, Who
from cuecard.schema.exchange import Export, Exported, Import, Imported, ImportProgress

router = APIRouter(prefix="/v1", tags=["exchange"])


@router.post("/imports")
def import_from(app: TheApp, who: Who, request: Import) -> Imported:
    # The readers bring YAML and date parsing, which no other request needs.
    from cuecard.operations import exchange

    return exchange.import_from(app, who, request)


@router.post("/exports")
def export_to(app: TheApp, who: Who, request: Export) -> Exported:
    from cuecard.operations import exchange

    return exchange.export_to(app, who, request)


@router.get("/imports/{ticket}")
async def import_progress(app: TheApp, ticket: str) -> ImportProgress:
    return app.imports.progress(ticket)


@router.delete("/imports/{ticket}")
async def stop_import(app: TheApp, ticket: str) -> ImportProgress:
    app.imports.stop(ticket)
    return ImportProgress()
