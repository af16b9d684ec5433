from datetime import timedelta

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from cuecard.cards.globs import Glob, path_keys
from cuecard.cards.matches import Matcher, validate_matches
from cuecard.cards.store import CardStore
from cuecard.clock import system_clock
from cuecard.errors import InvalidError
from cuecard.schema.cards import Card
from cuecard.schema.events import Addition
from cuecard.schema.fixes import Fix
from cuecard.storage.opening import MIGRATIONS, open_database

ERROR = "ModuleNotFoundError: No module named 'yaml'"


def card(card_id="a", **fields):
    now = system_clock()
    return Card(id=card_id, summary=card_id, project="p", created_at=now, updated_at=now, **fields)


@pytest.fixture
def store(tmp_path):
    database = open_database(str(tmp_path / "store.db"), MIGRATIONS / "store")
    yield CardStore(database, system_clock)
    database.close()


@pytest.fixture
def find(store):
    matcher = Matcher(store)
    return lambda cwd="/p", **cue: [
        (found.card.id, found.on)
        for found in matcher.find(["project:p"], root="/p", cwd=cwd, **cue)
    ]


def test_a_match_brings_the_card_as_it_is_now(store):
    matcher = Matcher(store)
    store.put(card(on_command=["pytest"]))
    for count in range(3):
        store.note("a", unhelpful=count)
        found = matcher.find(["project:p"], root="/p", cwd="/p", command="pytest")
        assert [matched.card.unhelpful for matched in found] == [count]


def test_each_kind_of_match_fires_once(store, find):
    store.put(card("c", on_command=["pytest"]))
    store.put(card("f", on_file=["tests/**/*.py"]))
    store.put(card("e", on_error=[ERROR], on_command=["pytest"]))
    found = find(command="cd tests && pytest a.py::test_b | tail", output=f"E  {ERROR}")
    assert found == [("e", "error"), ("c", "command"), ("f", "file")]
    assert find(paths=["/p/tests/x/a.py"]) == [("f", "file")]
    assert find(paths=["/q/tests/a.py"], command="cat log", output=ERROR) == []


@pytest.mark.parametrize(
    ("path", "fired"),
    [
        ("/p/pkg/core/a.ts", {"read", "edit", "anywhere"}),
        ("/p/pkg/cli/a.ts", set()),
        ("/p/pkg/core/a.d.ts", {"edit", "anywhere"}),
        ("/p/docs/a.md", {"anywhere"}),
    ],
)
def test_a_glob_that_starts_with_a_bang_leaves_files_out(store, find, path, fired):
    store.put(card("read", on_file=["!*.d.ts", "pkg/**/*.ts", "!pkg/cli"]))
    store.put(card("edit", on_edit=[{"files": ["pkg/**", "!pkg/cli/**"], "adds": "log"}]))
    store.put(card("anywhere", on_edit=[{"files": ["!/p/pkg/cli/"], "adds": "log"}]))
    found = find(paths=[path], additions=[Addition(path, "log(1)", False)])
    assert {card_id for card_id, _ in found} == fired


def test_changes_are_followed(store, find):
    assert find(command="make") == []
    store.put(card(on_command=["make"]))
    assert find(command="make") == [("a", "command")]
    store.revise("a", {"on_command": ["just"]})
    assert (find(command="make"), find(command="just")) == ([], [("a", "command")])
    store.purge("a")
    assert find(command="just") == []
    store.put_many(card(f"n{n}", on_command=[f"make t{n}"]) for n in range(300))
    assert find(command="make t299") == [("n299", "command")]


def test_only_deliverable_cards_are_found(store, find):
    fix = Fix(failed="a", signature="s", worked="b")
    matches = {"on_error": [ERROR], "on_command": ["pytest"]}
    store.put(card("draft", status="draft", **matches))
    store.put(card("retired", status="retired", fix=fix, **matches))
    store.put(card("expired", expires_at=system_clock() - timedelta(1), **matches))
    store.put(card("held", fix=fix.model_copy(update={"held_because": "sudo"}), **matches))
    store.put(card("fix", status="draft", fix=fix, **matches))
    assert find(command="pytest") == []
    assert find(command="pytest", output=ERROR) == []
    store.put(card("accepted", fix=fix.model_copy(update={"accepted": True}), **matches))
    assert find(command="pytest", output=ERROR) == [("accepted", "error")]


@pytest.mark.parametrize(
    "fields",
    [
        {"on_command": ["*"]},
        {"on_command": ["&&"]},
        {"on_file": ["**/*"]},
        {"on_file": ["../x"]},
        {"on_file": ["!src/**"]},
        {"on_file": ["src/**", "!../x"]},
        {"on_error": ["Error: /tmp/a 12"]},
        {"on_error": ["404"]},
        {"guard": True, "on_error": [ERROR]},
    ],
)
def test_useless_matches_are_refused(fields):
    with pytest.raises(InvalidError):
        validate_matches(card(**fields))


@pytest.mark.parametrize(
    ("pattern", "path", "expected"),
    [
        ("*.sql", "db/a.sql", True),
        ("src/*.py", "src/a/b.py", False),
        ("./src/**/*.{ts,tsx}", "src/a.tsx", True),
        ("migrations/", "app/migrations/1.py", True),
        ("app/[id]/*.tsx", "app/[id]/page.tsx", True),
        ("v[0-9].txt", "v1.txt", True),
        (".env", "a.env", False),
        ("src/a.py", "lib/src/a.py", False),
    ],
)
def test_globs(pattern, path, expected):
    assert Glob(pattern).matches(path) is expected


@seed(4)
@settings(max_examples=500, deadline=None, database=None)
@given(st.text("ab./*?[]{},!-é\\", max_size=10), st.text("ab./", max_size=8))
def test_the_index_never_hides_a_glob(pattern, path):
    glob = Glob(pattern)
    assert not glob.matches(path) or set(glob.keys) <= path_keys(path)
