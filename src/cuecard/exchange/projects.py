"""The projects of an export that holds several, and which projects they are here."""

from collections.abc import Sequence

from cuecard.projects.identity import Projects
from cuecard.schema.exchange import ExportedProject
from cuecard.schema.projects import Workspace


def match_projects(
    projects: Projects, workspace: Workspace, exported: Sequence[ExportedProject], *, dry_run: bool
) -> dict[str, str]:
    """One that is not known here waits for its checkout, by its origin URL or its old path."""
    known = [projects.describe(project) for project in projects.ids()]
    local: dict[str, str] = {}
    for theirs in exported:
        same = [ours for ours in known if ours.project == theirs.id]
        same += [ours for ours in known if theirs.origin and ours.origin == theirs.origin]
        same += [
            ours
            for ours in known
            if {*ours.places} & {*theirs.places} and not (ours.origin and theirs.origin)
        ]
        if same:
            local[theirs.id] = same[0].project
    is_taken = workspace.project in local.values()
    origin = projects.describe(workspace.project).origin
    for theirs in exported:
        if theirs.id in local:
            continue
        is_another = theirs.origin and (origin or not workspace.git_dir)
        if theirs.here and not is_taken and not is_another:
            local[theirs.id] = workspace.project
            continue
        local[theirs.id] = theirs.id
        if not dry_run:
            projects.expect(theirs.id, theirs.name, theirs.origin, theirs.places)
    return local
