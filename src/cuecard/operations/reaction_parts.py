"""Puts the parts of audience reactions together for `App`."""

from collections.abc import Sequence
from datetime import timedelta

from cuecard.activity.trails import Trails
from cuecard.cards.store import CardStore
from cuecard.context.sections.reactions import Arrived
from cuecard.edge.home import Home
from cuecard.operations.reaction_triggers import TriggerWatch
from cuecard.pace import Pace
from cuecard.projects.github import FIRST_WAIT_S, GitHub
from cuecard.reactions.audiences import AudienceStore
from cuecard.reactions.background import Background
from cuecard.reactions.evidence import Evidence
from cuecard.reactions.gateway import Gateway
from cuecard.reactions.history import History
from cuecard.reactions.pools import Pools
from cuecard.reactions.service import Reactions
from cuecard.reactions.triggered import Triggered
from cuecard.runs.lifecycle import Runs
from cuecard.schema.projects import Workspace
from cuecard.settings import SettingsFile
from cuecard.storage.database import Database

# With `activity.days` at 0, a reaction still has to wait for its session's next cue.
_SHORTEST_RECORD = timedelta(hours=1)


class ReactionParts:
    def __init__(
        self,
        home: Home,
        settings: SettingsFile,
        activity: Database,
        cards: CardStore,
        github: GitHub,
        trails: Trails,
        runs: Runs,
        pace: Pace,
    ) -> None:
        self._settings, self._github, self._clock = settings, github, cards.clock
        self.gateway = Gateway(home, settings, activity)
        self.history = History(activity, cards.clock)
        self.audiences = AudienceStore(cards.database)
        evidence = Evidence(cards, self._issues)
        self.pools = Pools(activity, self.gateway, evidence, cards.clock)
        self.service = Reactions(
            settings, activity, self.gateway, evidence, self.audiences, self.pools, self.history
        )
        self.background = Background(Triggered(self.service, trails, runs), pace)
        self.observer = TriggerWatch(self.background, self.history)
        self.section = Arrived(self.history, self.background)
        self.history.fail_unfinished()

    def expire(self) -> None:
        for project in self.history.projects():
            kept = timedelta(days=self._settings.get(project).activity.days)
            self.history.expire(project, self._clock() - max(kept, _SHORTEST_RECORD))

    def close(self) -> None:
        self.gateway.close()
        self.background.close()

    def _issues(self, workspace: Workspace) -> Sequence[str]:
        if not workspace.git_dir or not self._settings.get(workspace.project).briefing.github:
            return ()
        issues = self._github.open_items(workspace, FIRST_WAIT_S).get("issue")
        return issues.newest if issues else ()
