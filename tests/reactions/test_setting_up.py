"""What choosing a model costs and tells the user, apart from `init`."""

import subprocess
import sys

ORDINARY_START = """
import sys
from cuecard.edge.home import Home
from cuecard.app import App
from tests.support.sessions import FakeSession, in_process

app = App(Home())
FakeSession(in_process(app), sys.argv[1]).start()
app.is_busy()
app.close()
print(*sys.modules)
"""


def test_a_briefing_without_triggers_loads_no_panel_and_no_finder(quiet, project, pytestconfig):
    command = [sys.executable, "-c", ORDINARY_START, project]
    loaded = subprocess.check_output(command, cwd=pytestconfig.rootpath, text=True).split()
    ours = {name.split(".")[2] for name in loaded if name.startswith("cuecard.reactions.")}
    assert ours == {"audiences", "history", "hooks"}


def test_config_set_says_what_is_sent_and_when_a_project_outranks_it(quiet, cuecard, endpoint):
    def remarks(*arguments):
        return cuecard.run("config", "set", *arguments).stderr

    cuecard("init", "--host", "generic", "--trigger", "docs")
    assert remarks("reactions.base_url", endpoint.url) == ""
    told = remarks("reactions.model", "mock")
    assert f"mock at {endpoint.url}" in told
    assert "by itself (docs)" in told
    assert remarks("reactions.cap", "2", "--project") == ""
    assert "keeps its own value, 2" in remarks("reactions.cap", "9")
