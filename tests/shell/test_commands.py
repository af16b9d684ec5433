import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from cuecard.cards.command_patterns import CommandPattern, command_keys
from cuecard.shell import commands as shell

PIECES = [
    *"'\"`\\()<>|&;#$={}\n \0\ud800",
    "$(",
    "<<",
    "EOF",
    "bash -c ",
    "sudo ",
    "cd ",
    "git",
    "-C",
]
SOUP = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=40).map("".join)


def runs(pattern, command):
    compiled, commands = CommandPattern.of(pattern), shell.read(command)
    found = compiled.matches(commands)
    assert not found or set(compiled.keys) <= command_keys(commands)
    return found


@pytest.mark.parametrize(
    "command",
    [
        "git push",
        "git -C x push",
        "cd a && git push origin | tail",
        "A=1 sudo -u me time /usr/bin/git push 2>&1",
        "bash -lc 'make; git push'",
        'echo "$(git push)"',
        "echo `git push`",
        "(git push)&",
        "if true; then git \\\n push; fi",
        "cat <<'EOF' > f\nit's\nEOF\ngit push",
        "bash <<EOF\ngit push\nEOF",
        "timeout -k 1 30 env -u X git push",
        "git commit -m \"$(cat <<'EOF'\nIt's done (almost\nEOF\n)\" && git push",
    ],
)
def test_runs_git_push(command):
    assert runs("git push", command)


@pytest.mark.parametrize(
    "command",
    [
        'git commit -m "then git push"',
        "echo git push",
        "git stash push",
        "git --no-pager stash push",
        "git commit -m push",
        "git status # && git push",
        "cat <<EOF\ngit push\nEOF",
        "echo '$(git push)'",
        "git pushy",
        "git log | grep push",
        "command -v git push",
    ],
)
def test_does_not_run_git_push(command):
    assert not runs("git push", command)


@pytest.mark.parametrize(
    ("pattern", "command", "expected"),
    [
        ("git push --force", "git push origin main --force", True),
        ("git push --force", "git push --force-with-lease", False),
        ("rm -rf", "rm -f -r build", True),
        ("rm -rf", "rm -r build", False),
        ("pytest", "uv run --with x python3 -m pytest -q", True),
        ("pip install", "python3.12 -m pip install x", True),
        ("pip install", "uv pip install x", False),
        ("npm", "pnpm install", False),
        ("sudo", "sudo make", True),
        ("make deploy", "make build deploy", True),
        ("npm run test:*", "npm run test:e2e", True),
        ("./deploy.sh", "cd ops && ./deploy.sh prod", True),
        ("deploy.sh", "bash ops/deploy.sh prod", True),
        ("curl | sh", "curl -s x | sh", True),
        ("curl | sh", "curl -s x", False),
        ("--no-verify", "git commit --no-verify", True),
        ("kubectl apply --context prod", "kubectl --context=prod apply -f x", True),
    ],
)
def test_patterns(pattern, command, expected):
    assert runs(pattern, command) is expected


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cat build.log", True),
        ("cd a && sed -n 1,9p x | grep -i error 2>/dev/null || true", True),
        ("git -C a --no-pager diff", True),
        ("find . -name '*.log' | xargs tail", True),
        ("bash -lc 'rg Error'", True),
        ("pytest | tail", False),
        ("cat x; make", False),
        ("echo $(make)", False),
        ("sed -i s/a/b/ x", False),
        ("cat a > b", False),
        ("find . -exec pytest {} +", False),
        ("git push", False),
        ("", False),
    ],
)
def test_displays_only(command, expected):
    assert shell.displays_only(command) is expected


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("make > out.log 2>&1 </dev/null", ["/p/out.log"]),
        ("cd src && sed -i 's/a/b/' a.py ../b.py", ["/p/src/a.py", "/p/b.py"]),
        ("cp a b; echo x | tee -a '/etc/c d' >/dev/null", ["/p/b", "/etc/c d"]),
        ("apply_patch <<'EOF'\n*** Begin Patch\n*** Update File: a.py\nEOF", ["/p/a.py"]),
        ("cat a; grep '>' b", []),
    ],
)
def test_written_paths(command, expected):
    assert shell.written_paths(command, "/p") == expected


@seed(1)
@settings(max_examples=400, deadline=None, database=None)
@given(SOUP)
def test_any_text_is_read(text):
    assert all(path.startswith("/") for path in shell.named_paths(text, "/p"))
    assert set(shell.written_paths(text, "/p")) <= set(shell.named_paths(text, "/p")) or ":" in text
    assert not shell.displays_only(f"make\n{text}")


@seed(2)
@settings(max_examples=200, deadline=None, database=None)
@given(SOUP)
def test_quoted_text_stays_one_word(text):
    quoted = "'" + text.replace("'", "'\\''") + "'"
    assert [command.words for command in shell.read(f"echo {quoted}")] == [("echo", text)]


@pytest.mark.parametrize("piece", ["$(", "`", '"$(', "a=(", "${", "<<a ", "sudo ", "eval ", "a;"])
def test_deep_or_long_commands_are_bounded(piece):
    assert len(shell.read(piece * 20_000)) <= 520


@pytest.mark.parametrize(
    ("command", "folder"),
    [
        ("make", "/p"),
        ("cd a && pushd b; make", "/p/a/b"),
        ("cd /q && cd .. && make", "/"),
        ("bash -c 'cd a && make'", "/p/a"),
        ("here=$(cd /q && pwd); make", "/p"),
    ],
)
def test_the_folder_follows_cd(command, folder):
    last, found = list(shell.with_folders(command, "/p"))[-1]
    assert (last.program, found) == ("make", folder)


def test_a_host_may_report_the_folder_that_a_command_moved_to():
    assert list(shell.with_folders("cd a", "/p/a"))[-1][1] == "/p/a/a"
    assert list(shell.with_folders("cd a", "/p/a", may_have_moved=True))[-1][1] == "/p/a"
