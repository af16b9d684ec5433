import os
import subprocess
import time

import pytest

from cuecard.cards.checks import Checker, validate_checks
from cuecard.clock import system_clock
from cuecard.errors import InvalidError
from cuecard.schema.cards import Card, Check


def card(summary="A note", **fields):
    now = system_clock()
    return Card(id="a", summary=summary, project="p", created_at=now, updated_at=now, **fields)


def checked(kind, target, pattern=""):
    return card(checks=[Check(type=kind, target=target, pattern=pattern)])


def verdict(of, root, checker=None):
    return (checker or Checker()).verdict(of, str(root), time.monotonic() + 30)


@pytest.fixture
def root(tmp_path):
    root = tmp_path / "project"
    for name, data in {
        "src/a.py": b"import os\r\nLIMIT = 3\r\n",
        "node_modules/x/b.py": b"secret",
        "blob.bin": b"\0secret",
        "big.txt": b"secret" * 200_000,
        "../outside/c.py": b"secret",
    }.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)
    (root / "link").symlink_to(tmp_path / "outside")
    (root / "c.py").symlink_to(tmp_path / "outside/c.py")
    os.mkfifo(root / "pipe.py")
    return root


@pytest.mark.parametrize(
    ("kind", "target", "pattern", "state"),
    [
        ("grep_present", "src/*.py", r"^LIMIT = \d$", "passing"),
        ("grep_present", "src", "import os", "passing"),
        ("grep_present", "**/*.py", "LIMIT = 4", "failing"),
        ("grep_present", "gone.py", "x", "failing"),
        ("grep_absent", "*.py", "import os", "failing"),
        ("grep_absent", "**/*", "secret", "passing"),
        ("grep_absent", "*.rs", "x", "unverifiable"),
        ("grep_absent", "pipe.py", "x", "unverifiable"),
        ("grep_present", "big.txt", "secret", "unverifiable"),
        ("grep_present", "c.py", "secret", "unverifiable"),
        ("grep_present", "link/*.py", "secret", "unverifiable"),
        ("grep_present", "../outside/c.py", "secret", "unverifiable"),
        ("glob_exists", "src/**/*.py", "", "passing"),
        ("glob_exists", "a.py", "", "failing"),
        ("glob_absent", "*.orig", "", "passing"),
        ("glob_absent", "src", "", "failing"),
    ],
)
def test_checks(root, kind, target, pattern, state):
    found = verdict(checked(kind, target, pattern), root)
    assert (found.state, bool(found.reason)) == (state, state != "passing")


def test_a_cached_result_follows_the_file(root):
    checker, of = Checker(), checked("grep_present", "src/*.py", "LIMIT = 3")
    time.sleep(0.06)  # Only files that have settled are cached.
    assert verdict(of, root, checker).state == "passing"
    (root / "src/a.py").write_bytes(b"import os\r\nLIMIT = 4\r\n")
    assert verdict(of, root, checker).state == "failing"
    (root / "src/b.py").write_text("LIMIT = 3")
    assert verdict(of, root, checker).state == "passing"


def test_out_of_time_is_unverifiable(root):
    assert Checker().verdict(checked("glob_absent", "*.x"), str(root), 0).state == "unverifiable"


def test_a_cited_file_is_gone_only_if_it_was_here(root):
    git = ["git", "-C", root, "-c", "user.name=t", "-c", "user.email=t@example.com"]
    for arguments in (["init", "-q"], ["add", "src"], ["commit", "-qm", "Start"]):
        subprocess.run([*git, *arguments], check=True)
    checker, untracked = Checker(), card(on_file=["big.txt"])
    assert verdict(untracked, root, checker).state == "none"
    (root / "src/a.py").unlink()
    (root / "big.txt").unlink()
    assert verdict(untracked, root, checker).reason == "big.txt is gone"
    cites, limit = card("The limit is in `src/a.py:2`."), time.monotonic() + 30
    never = card("Never add src/utils.py to a Node.js app; see https://example.com/src/a.py")
    checker.anticipate([never, cites], str(root))
    while verdict(cites, root, checker).state == "none" and time.monotonic() < limit:
        time.sleep(0.01)
    assert verdict(cites, root, checker).reason == "src/a.py is gone"
    assert verdict(never, root, checker).state == "none"


@pytest.mark.parametrize(
    ("target", "pattern"), [("/etc/x", "a"), ("../x", "a"), ("~/x", "a"), ("x", ""), ("x", "(?=a)")]
)
def test_bad_checks_are_refused(target, pattern):
    with pytest.raises(InvalidError):
        validate_checks([Check(type="grep_present", target=target, pattern=pattern)])
