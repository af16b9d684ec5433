from fastapi import APIRouter

from cuecard.manager.routes.parameters import TheApp, Who
from cuecard.operations import projects
from cuecard.schema.projects import Link, Pause, Project, ProjectList

router = APIRouter(prefix="/v1", tags=["projects"])


@router.get("/projects")
def list_projects(app: TheApp, who: Who) -> ProjectList:
    return projects.list_projects(app, who)


@router.get("/project")
def show_project(app: TheApp, who: Who) -> Project:
    return projects.show(app, who)


@router.delete("/project")
def forget_project(app: TheApp, who: Who) -> Project:
    return projects.forget(app, who)


@router.post("/project/link")
def link(app: TheApp, who: Who, request: Link) -> Project:
    return projects.link(app, who, request)


@router.post("/project/pause")
def pause(app: TheApp, who: Who, request: Pause) -> Project:
    return projects.pause(app, who, request)
