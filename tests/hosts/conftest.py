import json
from dataclasses import dataclass
from pathlib import Path

import pytest

from cuecard import Client
from cuecard.edge import lifecycle
from cuecard.edge.home import Home
from cuecard.settings import SettingsFile
from tests.hostlab import run_host
from tests.support.cli_in_process import InProcess
from tests.support.repositories import git, make_repository


@dataclass
class Workplace:
    """A user's home and repository, under names that break careless quoting."""

    user: Path
    project: Path
    home: Home
    cuecard: InProcess
    client: Client

    def doctor(self):
        report = json.loads(self.cuecard.run("doctor", "--json").stdout)
        return {check["name"]: check["ok"] for check in report["checks"]}

    def run(self, host, prompt="Carry on", **options):
        """Without CUECARD_HOME: what `init` wrote has to find the home by itself."""
        return run_host(host, project=self.project, home=self.user, prompt=prompt, **options)


@pytest.fixture
def workplace(tmp_path, monkeypatch):
    user = tmp_path / "o'brien 家"
    project = make_repository(user / "it's a 项目", commit=None)
    (project / "schema.sql").write_text("select 1;\n")
    git(project, "add", ".")
    git(project, "commit", "-m", "Add the schema")
    monkeypatch.setenv("HOME", str(user))
    monkeypatch.setenv("CUECARD_HOME", str(tmp_path / "cue's 卡"))
    home = Home()
    home.create()
    SettingsFile(home.settings).set("recall.model", "")
    yield Workplace(user, project, home, InProcess(project), Client(project))
    lifecycle.stop(home, grace_s=3)
