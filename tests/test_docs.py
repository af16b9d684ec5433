"""The manual cannot drift: its examples run, and its references are checked against the code."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from cuecard.schema.settings import Settings
from tests.support.cli_reference import cli_reference

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(
    r"(<!-- not run: .+ -->\n+)?^```(sh|python)\n((?s:.*?))^```"
    r"(?:\n+<!-- output -->\n```text\n((?s:.*?))^```)?",
    re.MULTILINE,
)
RUNNERS = {"sh": ["bash", "-e", "-o", "pipefail", "-c"], "python": [sys.executable, "-c"]}


def examples(page):
    found = EXAMPLE.findall(page.read_text())
    return [(kind, code, output) for skip, kind, code, output in found if not skip]


def without_ids(text):
    return re.sub(r"\[\w{12}\]", "[ID]", text)


@pytest.mark.parametrize("page", [p for p in PAGES if examples(p)], ids=lambda page: page.name)
def test_the_examples_run(page, client, project):
    client.config_set("recall.model", "")
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for kind, code, output in examples(page):
        command = [*RUNNERS[kind], code]
        done = subprocess.run(
            command, cwd=project, env=env, input="", capture_output=True, text=True
        )
        assert done.returncode == 0, f"{code}\n{done.stderr}"
        assert without_ids(output) in without_ids(done.stdout)


def test_the_cli_reference_is_current():
    assert (ROOT / "docs" / "cli.md").read_text() == cli_reference(), "Run `make docs`."


def test_every_setting_is_documented():
    def keys(prefix, values):
        for name, value in values.items():
            nested = isinstance(value, dict) and value
            yield from keys(f"{prefix}{name}.", value) if nested else [prefix + name]

    manual = "".join(page.read_text() for page in PAGES)
    names = [key.removeprefix("roles.limits.") for key in keys("", Settings().model_dump())]
    assert [name for name in names if not re.search(f"`{name}[`.]", manual)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.+)$", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
