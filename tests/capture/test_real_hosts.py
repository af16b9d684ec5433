import pytest

from tests.hostlab import run_host, shell
from tests.support.program import through_manager
from tests.support.sessions import FakeSession

pytestmark = pytest.mark.real_host

MAKEFILE = "ifndef BOARD\n$(error BOARD is not set)\nendif\nall:\n\t@echo built\n"


@pytest.fixture
def wire(client, cuecard):
    client.config_set("recall.model", "")
    client.config_set("briefing.github", False)
    return lambda *hosts: cuecard("init", "--yes", *(f"--host={host}" for host in hosts))


def test_an_error_fixed_in_claude_gets_its_fix_in_codex(wire, client, project, user_home):
    wire("claude", "codex")
    (project / "Makefile").write_text(MAKEFILE)
    place = {"project": project, "home": user_home, "prompt": "Build it"}
    steps = [shell("make"), shell("make BOARD=sim")]
    run_host("claude", **place, steps=steps)
    codex = run_host("codex", **place, steps=steps)
    assert "BOARD=sim" not in codex.main[0].text
    assert "`make BOARD=sim` passed" in codex.main[1].text
    # Codex's exit codes came from its transcript.
    assert [card.fix.times_worked for card in client.list().cards] == [1]


@pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
def test_a_guard_stops_a_real_command_once(wire, client, project, user_home, host):
    wire(host)
    (project / "deploy.sh").write_text("echo ran >> deploys\n")
    card = client.learn("Deploys need a ticket", on_command=["deploy.sh"], guard=True)
    steps = [shell("sh deploy.sh"), shell("ls deploys || touch was-stopped"), shell("sh deploy.sh")]
    session = run_host(host, project=project, home=user_home, prompt="Ship it", steps=steps)
    rule = f"[{card.id}] rule from user: Deploys need a ticket"
    assert f"{rule}\nCuecard: the user's guard stopped this call" in session.main[1].text
    assert (project / "was-stopped").exists()
    assert (project / "deploys").read_text() == "ran\n"


@pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
def test_a_command_that_keeps_failing_is_stopped_once(wire, home, project, user_home, host):
    wire(host)
    (project / "Makefile").write_text(f"$(shell echo ran >> runs)\n{MAKEFILE}")
    for _ in range(3):
        earlier = FakeSession(through_manager(home), project)
        earlier.after("make", "Makefile:3: *** BOARD is not set.  Stop.", 2)
        earlier.after("BOARD=sim make", "built")
    steps = [shell("make"), shell("make")]
    session = run_host(host, project=project, home=user_home, prompt="Build it", steps=steps)
    assert "`BOARD=sim make` works here" in session.main[1].text
    assert (project / "runs").read_text() == "ran\n"
