"""A teammate: a home of their own, and a clone at a path of their own."""

from cuecard.app import App
from cuecard.clock import system_clock
from cuecard.core import Caller
from cuecard.edge.home import Home
from cuecard.editing import api as editing
from cuecard.learnings import api as learnings
from cuecard.schema.cards import Card, CardEdit, Learn
from cuecard.schema.team import Connect, Sync
from cuecard.team import api as team
from tests.support.repositories import git, make_repository
from tests.support.sessions import FakeSession, in_process

ORIGIN = "git@git.example.org:acme/shop.git"


def make_clone(folder, origin=ORIGIN):
    make_repository(folder, commit="")
    if origin:
        git(folder, "remote", "add", "origin", origin)
    return folder


class Member:
    """In this process. Until `app.start()`, cards move only on `sync`."""

    def __init__(self, name, folder, url, project, clock=system_clock):
        self.name, self.url, self.project, self.clock = name, url, project, clock
        self.home = Home(folder / "home")
        self.user = Caller("user", str(project))
        self.agent = Caller("agent", str(project))
        self.open()

    def open(self):
        self.app = App(self.home, self.clock)
        self.app.core.settings.set("briefing.github", False)
        self.app.core.settings.set("recall.model", "")

    def restart(self):
        self.app.close()
        self.open()

    def session(self):
        return FakeSession(in_process(self.app), self.project)

    def connect(self, url=None, **options):
        request = Connect(url=url or self.url, author=self.name, **options)
        return team.connect(self.app.call(self.user), request)

    def sync(self, **options):
        return team.sync(self.app.call(self.user), Sync(**options))

    def status(self):
        return team.team_status(self.app.call(self.user))

    def learn(self, summary, **fields):
        return learnings.learn(self.app.call(self.user), Learn(summary=summary, **fields)).id

    def put(self, card_id, summary, **fields):
        now, project = self.clock(), self.app.core.projects.locate(str(self.project)).project
        fields = {"project": project, "created_at": now, "updated_at": now} | fields
        return self.app.core.cards.put(Card(id=card_id, summary=summary, **fields))

    def edit(self, card_id, **fields):
        return editing.edit(self.app.call(self.user), card_id, CardEdit(**fields))

    def forget(self, card_id, purge=False):
        return editing.forget(self.app.call(self.user), card_id, purge=purge)

    def card(self, card_id):
        return self.app.core.cards.get(card_id)

    def cards(self, status="active"):
        return editing.list_cards(self.app.call(self.user), status=status, limit=10_000).cards

    def summaries(self, status="active"):
        return sorted(card.summary for card in self.cards(status))


def settle(*members):
    """Twice round, so that everybody has heard everybody."""
    for member in members * 2:
        member.sync()
