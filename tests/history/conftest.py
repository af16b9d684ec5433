import os

import pytest

from cuecard.core import Caller
from cuecard.history import api
from cuecard.history.hooks import HistoryCapability
from cuecard.hosts.history import host_folders
from cuecard.schema.history import ScanHistory, SearchHistory
from tests.support.transcripts import PastSession


class History:
    """The user's history operations in one folder, on the manager's insides."""

    def __init__(self, app, cwd):
        self.app, self.cwd = app, cwd
        self.capability = app.core.capability(HistoryCapability)

    @property
    def call(self):
        return self.app.call(Caller("user", str(self.cwd)))

    def of(self, cwd):
        return History(self.app, cwd)

    def scan(self, **options):
        request = ScanHistory(folders=host_folders(os.environ), **options)
        return api.scan_history(self.call, request)

    def search(self, query="", **options):
        return api.search_history(self.call, SearchHistory(query=query, **options))

    def sessions(self, query="", **options):
        return [turn.session for turn in self.search(query, **options).results]

    def forget(self, **options):
        return api.forget_history(self.call, **options)

    def cards(self, status=None):
        return self.app.core.cards.newest(self.call.shelves, status=status)


@pytest.fixture
def history(app, project):
    return History(app, project)


@pytest.fixture
def past(user_home, project):
    return lambda cwd=project, **options: PastSession(user_home, cwd, **options)
