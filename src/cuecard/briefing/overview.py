"""One project at a glance."""

from cuecard.cards.store import Standing
from cuecard.core import Call, operation
from cuecard.editing.api import pending
from cuecard.runs import api as runs
from cuecard.schema.manager import Overview


@operation("GET", "/v1/overview")
def overview(call: Call) -> Overview:
    core, workspace, shelves = call.core, call.workspace, call.shelves
    project, rules = workspace.project, (Standing.RULE, Standing.MATCHED_RULE)
    matched = [card for shelf in shelves for card in core.cards.with_matches(shelf)]
    deliveries = core.deliveries.recent(project=project, limit=1)
    return Overview(
        project=project,
        name=core.projects.describe(project).name,
        root=workspace.root,
        paused=call.is_paused,
        cards=core.cards.count(shelves),
        rules=sum(core.cards.count_standing(shelves, standing) for standing in rules),
        guards=sum(card.guard and card.status == "active" for card in matched),
        to_review=pending(call, limit=1).total,
        last_session=next(iter(core.sessions.recent(1, project=project)), None),
        last_delivery_at=deliveries[0].at if deliveries else None,
        run=runs.status(call),
        sharing=[each for capability in core.capabilities for each in capability.summarise(call)],
    )
