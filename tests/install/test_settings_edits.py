import json
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cuecard.edge.home import Home
from cuecard.hosts import HOSTS
from cuecard.hosts.commands import Choices
from cuecard.hosts.settings.jsontext import Footprint, JsonText

HOME = Home("/home/dev/it's 卡片/cuecard")
GAPS = st.sampled_from(["", " ", "\n", "\n\t", "\n    ", ' // a, "b}\n', " /* ], */ "])
THEIRS = {"hooks": [{"type": "command", "command": "echo // not a comment, }"}]}
SETTINGS = st.fixed_dictionaries(
    {},
    optional={
        "theme": st.text(max_size=4),
        "hooks": st.fixed_dictionaries(
            {}, optional={"AfterTool": st.sampled_from([[], [THEIRS]]), "Other": st.just([])}
        ),
        "mcpServers": st.sampled_from([{}, {"db": {"command": "db"}}]),
    },
)


def target(host, index=0):
    place = HOSTS[host].place(None, {"HOME": "/home/dev"})
    return HOSTS[host].targets(place, HOME, Choices(approve=True))[index]


def spelled(value, gap):
    if not isinstance(value, dict | list):
        return json.dumps(value)
    if isinstance(value, list):
        members, brackets = [spelled(item, gap) for item in value], "[]"
    else:
        members = [f'"{key}"{gap()}:{gap()}{spelled(item, gap)}' for key, item in value.items()]
        brackets = "{}"
    return brackets[0] + (",".join(gap() + m + gap() for m in members) or gap()) + brackets[1]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(SETTINGS, st.sampled_from(["\n", "\r\n"]), st.data())
def test_any_layout_of_json_gains_our_entries_and_gets_every_byte_back(value, newline, data):
    def gap():
        return data.draw(GAPS)

    before = (gap() + spelled(value, gap) + gap()).replace("\n", newline)
    gemini, footprint = target("gemini"), Footprint()
    after = gemini.add(before, footprint)
    read = JsonText(after, "comments").get
    assert read(("mcpServers", "cuecard", "trust")) is True
    assert read(("hooks", "AfterTool"))[:-1] == value.get("hooks", {}).get("AfterTool", [])
    assert "\r\n" not in before or "\n" not in after.replace("\r\n", "")
    assert gemini.add(after, footprint) == after
    assert gemini.remove(after, footprint) == before


@pytest.mark.parametrize(
    "before",
    ["", "\n", "// only this", "// only this\n", '{"a": 1,}', '{\n "mcp": {"x": [1,],\n}, // c\n}'],
)
def test_blank_files_and_trailing_commas(before):
    opencode, footprint = target("opencode", 1), Footprint()
    after = opencode.add(before, footprint)
    assert JsonText(after, opencode.syntax).get(("mcp", "cuecard", "type")) == "local"
    assert opencode.remove(after, footprint) == before


def test_new_entries_follow_the_files_indentation():
    after = target("claude").add(json.dumps({"env": {"A": "1"}}, indent="\t"), Footprint())
    assert after == json.dumps(json.loads(after), indent="\t", ensure_ascii=False)


def test_removal_never_pulls_a_member_into_a_comment():
    text = JsonText('{ // note\n "ours": 1, "theirs": 2}', "comments")
    text.remove(("ours",))
    assert text.get(()) == {"theirs": 2}


@pytest.mark.parametrize(
    "before",
    [
        "",
        "\n",
        "# mine",
        'model = "x"',
        'model = "x" # mine\r\n\r\n\r\n',
        '[mcp_servers.db]\ncommand = "db"\n\n[tui]\nx = [\n  ["a"],\n]\n# the end\n',
        'mcp_servers.db.command = "db"\n',
        "[mcp_servers]\n",
        'mcp_servers = {db = {command = "db"}}\n',
        'mcp_servers = { db = { command = "db" } }\n',
        "mcp_servers = {}\n",
    ],
)
def test_toml_gains_our_table_and_gets_every_byte_back(before):
    config = target("codex", 1)
    after = config.add(before, Footprint())
    assert tomllib.loads(after)["mcp_servers"]["cuecard"]["args"][-1] == HOME.relay_script
    assert config.add(after, Footprint()) == after
    assert config.remove(after, None) == before


def test_toml_written_after_our_table_stays():
    config, later = target("codex", 1), "\n# about the next one\n[tui]\nx = 1\n"
    ours = config.add("a = 1\n", Footprint()) + '\n[mcp_servers.cuecard.env]\nA = "1"\n'
    assert config.remove(ours + later, None) == "a = 1\n" + later
