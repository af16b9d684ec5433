"""Someone with a home of their own and a clone, who uses only git, sessions and card commands."""

import subprocess

from cuecard.core import Caller
from cuecard.schema.sharing import ShareFolder
from cuecard.sharing import api as sharing
from tests.support.repositories import git, make_repository
from tests.team.members import Member


def make_remote(folder):
    git(folder, "clone", "-q", "--bare", make_repository(folder / "first"), "remote.git")
    return folder / "remote.git"


class Person(Member):
    def __init__(self, name, remote, url=""):
        folder = remote.parent / name
        git(remote.parent, "clone", "-q", remote, folder / "shop")
        super().__init__(name, folder, url, folder / "shop")
        self.folder = self.project / ".cuecard"
        self.notice = ""

    def share(self, folder=None, **options):
        request = ShareFolder(folder=folder and str(self.project / folder), **options)
        return sharing.share(self.app.call(self.user), request)

    def move_to(self, worktree):
        self.project, self.folder = worktree, worktree / ".cuecard"
        self.user = Caller("user", str(worktree))

    def start(self):
        """Start a session, and return its briefing."""
        session = self.session()
        briefing = session.start()
        self.notice = session.reply.get("systemMessage", "")
        return briefing

    def file(self, card_id):
        return self.folder / f"{card_id}.md"

    def retype(self, card_id, old, new):
        text = self.file(card_id).read_text()
        assert old in text
        self.file(card_id).write_text(text.replace(old, new))

    def git(self, *arguments):
        return git(self.project, *arguments)

    def is_clean(self):
        return not self.git("status", "--porcelain")

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "Change the rules")

    def push(self):
        self.commit()
        self.git("push", "-q")

    def pull(self, branch="main"):
        """Merge a branch of the remote, and return False if that ends in a conflict."""
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
        command = ["git", *identity, "pull", "-q", "--no-rebase", "--no-edit", "origin", branch]
        done = subprocess.run(command, cwd=self.project, capture_output=True, text=True)
        assert done.returncode == 0 or "CONFLICT" in done.stdout, done.stderr
        return done.returncode == 0
