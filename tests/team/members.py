"""A teammate: a home of their own, and a clone at a path of their own."""

from cuecard.clock import system_clock
from cuecard.edge.home import Home
from cuecard.operations import cards, team
from cuecard.operations.app import App
from cuecard.operations.visits import Caller
from cuecard.schema.cards import Card, CardEdit, Learn
from cuecard.schema.team import Connect, Sync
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
        self.app.settings.set("briefing.github", False)
        self.app.settings.set("recall.model", "")

    def restart(self):
        self.app.close()
        self.open()

    def session(self):
        return FakeSession(in_process(self.app), self.project)

    def connect(self, url=None, **options):
        request = Connect(url=url or self.url, author=self.name, **options)
        return team.connect(self.app, self.user, request)

    def sync(self, **options):
        return team.sync(self.app, self.user, Sync(**options))

    def status(self):
        return team.status(self.app, self.user)

    def learn(self, summary, **fields):
        return cards.learn(self.app, self.user, Learn(summary=summary, **fields)).id

    def put(self, card_id, summary, **fields):
        now, project = self.clock(), self.app.projects.locate(str(self.project)).project
        fields = {"project": project, "created_at": now, "updated_at": now} | fields
        return self.app.cards.put(Card(id=card_id, summary=summary, **fields))

    def edit(self, card_id, **fields):
        return cards.edit(self.app, self.user, card_id, CardEdit(**fields))

    def forget(self, card_id, purge=False):
        return cards.forget(self.app, self.user, card_id, purge=purge)

    def card(self, card_id):
        return self.app.cards.get(card_id)

    def cards(self, status="active"):
        return cards.list_cards(self.app, self.user, status=status, limit=10_000).cards

    def summaries(self, status="active"):
        return sorted(card.summary for card in self.cards(status))


def settle(*members):
    """Twice round, so that everybody has heard everybody."""
    for member in members * 2:
        member.sync()
