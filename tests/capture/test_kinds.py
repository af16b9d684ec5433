"""Kinds of fix, and of passing by doing less, in many tools. The output is typed, not recorded."""

import pytest

from tests.capture.test_episodes import fails, learned, passes

NO_PYTEST = "/opt/env/bin/python: No module named pytest"
RAN = "Ran 12 tests in 0.4s\n\nOK"
ENCODING = "UnicodeEncodeError: 'ascii' codec can't encode character '\\u2026' in position 9"
TESTS_FAIL = (
    "FAIL: test_total (shop.tests.Cart)\nAssertionError: 1 != 2\nRan 3 tests\nFAILED (failures=1)"
)
LOCKED = "Error: Error acquiring the state lock"
BROKEN = "Error: the order total is wrong"


@pytest.mark.parametrize(
    ("failed", "error", "passed"),
    [
        # A wrapper is dropped or added.
        ("slim cargo test", "error: unrecognized subcommand 'cargo'", "cargo test"),
        ("rspec spec/a_spec.rb", "bash: rspec: command not found", "bin/box rspec spec/a_spec.rb"),
        ("mvn test", "bash: mvn: command not found", "./mvnw test"),
        ("gradle build", "bash: gradle: command not found", "./gradlew build"),
        ("phpunit", "sh: 1: phpunit: not found", "vendor/bin/phpunit"),
        ("python a.py", "bash: python: command not found", "python3 a.py"),
        ("pytest tests/a.py", "bash: pytest: command not found", "python -m pytest tests/a.py"),
        # The project has a runner of its own.
        ("pytest tests/a.py", "bash: pytest: command not found", "script/test tests/a.py"),
        ("python -m pytest tests/cart/test_sum.py -xvs", NO_PYTEST, "./runtests.py cart.test_sum"),
        ("python -m pytest t/test_sum.py::Sum::test_a", NO_PYTEST, "python -m unittest t.test_sum"),
        (
            "python -m pytest a/test_sum.py -k neg",
            NO_PYTEST,
            "python bin/test a/test_sum.py -k neg",
        ),
        (
            "python -m pytest a/test_sum.py::test_neg",
            NO_PYTEST,
            "bin/test a/test_sum.py -k test_neg",
        ),
        (
            "python -m pytest tests/cart/tests.py -x",
            NO_PYTEST,
            "cd tests && python runtests.py cart --settings=test_sqlite --parallel 1 -v 2",
        ),
        ("python -m pytest tests/cart/ -q", NO_PYTEST, "python tests/runtests.py cart --noinput"),
        (
            "python -m pytest tests/cart/tests.py",
            "E   shop.ImproperlyConfigured: Setting APPS asked, but settings are not configured."
            "\n1 error in 0.3s",
            "python tests/runtests.py cart",
        ),
        (
            "python manage.py test cart",
            "python: can't open file 'manage.py': [Errno 2] No such file or directory",
            "python tests/runtests.py cart",
        ),
        (
            "python -m unittest tests.cart.tests",
            "Traceback (most recent call last):\nshop.errors.AppsNotReady: Apps aren't loaded yet.",
            "python tests/runtests.py cart",
        ),
        # A program that the machine lacks.
        ("timeout 60 go test ./...", "zsh: command not found: timeout", "go test ./..."),
        ("docker-compose up -d", "sh: 1: docker-compose: not found", "docker compose up -d"),
        # An option that the tool does not know.
        (
            "pytest a --timeout=60",
            "ERROR: usage: pytest\npytest: error: unrecognized arguments: --timeout=60",
            "pytest a",
        ),
        # A variable.
        (
            "./gradlew test",
            "* What went wrong:\n> Could not resolve a.b:c, it needs Java 17\nBUILD FAILED in 1s",
            "JAVA_HOME=/opt/17 ./gradlew test",
        ),
        ("./runtests.py cart -v 2", ENCODING, "PYTHONIOENCODING=utf-8 ./runtests.py cart -v 2"),
        ("./runtests.py cart", ENCODING, "export LC_ALL=C.UTF-8 && ./runtests.py cart"),
        ("go test ./...", "go: cannot find GOROOT directory: /x", "GOROOT=/opt/go go test ./..."),
        # Quoting.
        (
            "git add app/[id]/a.tsx",
            "zsh: no matches found: app/[id]/a.tsx",
            "git add 'app/[id]/a.tsx'",
        ),
        (
            "cat app/[id]/a.tsx",
            "(eval):1: no matches found: app/[id]/a.tsx",
            'cat "app/[id]/a.tsx"',
        ),
        ("git add app/(a)/b.ts", "zsh: no matches found: app/(a)/b.ts", "git add 'app/(a)/b.ts'"),
        ("pip install .[dev]", "zsh: no matches found: .[dev]", "pip install '.[dev]'"),
        # The shell speaks another language.
        ("pytest", "bash: pytest : commande introuvable", "uv run pytest"),
        ("pytest", "bash: Zeile 1: pytest: Kommando nicht gefunden.", "script/test"),
        ("jest", "bash: jest: 未找到命令", "npm test"),
    ],
)
def test_a_changed_command_is_a_fix_at_once(failed, error, passed):
    assert [fix.worked for fix in learned(fails(failed, error), passes(passed, RAN))] == [passed]


@pytest.mark.parametrize(
    ("command", "error", "setup"),
    [
        ("dotnet build", "error NETSDK1004: Assets file 'a.json' not found.", "dotnet restore"),
        ("mix test", "** (Mix) Can't continue due to errors on dependencies", "mix deps.get"),
        ("flutter test", "Error: Couldn't resolve the package 'http'", "flutter pub get"),
        ("swift build", "error: missing required module 'Logging'", "swift package resolve"),
        ("aws s3 sync . s3://b", "Error when retrieving token: Token has expired", "aws sso login"),
        ("terraform plan", "Error: Backend initialization required", "terraform init"),
        ("cargo fmt --check", "error: some files are not formatted", "cargo fmt"),
        ("rubocop", "a.rb:1:1: C: Style/StringLiterals: Prefer single quotes", "rubocop --fix"),
        ("cargo fmt --check", "Diff in /p/a.rs:1:\n fn a() {\n-  b( );\n+  b();\n }", "cargo fmt"),
        (
            "black --check .",
            "would reformat a.py\n\nOh no!\n1 file would be reformatted",
            "black .",
        ),
        (
            "ruff check",
            "I001 [*] Imports are un-sorted\n --> a.py:1:1\n|\n1 | b",
            "ruff check --fix",
        ),
        ("rubocop", "a.rb:1:1: C: Layout/EmptyLines: Extra blank line", "rubocop -A"),
        ("dotnet format --verify-no-changes", "A.cs(3,1): error IDE55: Fix it", "dotnet format"),
        ("make", "make: *** Pas de cible spécifiée et aucun makefile. Arrêt.", "./configure"),
        ("make lint", "error: would reformat a.py", "make format"),
    ],
)
def test_a_step_before_the_command_is_a_fix_at_once(command, error, setup):
    found = learned(fails(command, error), setup, passes(command, RAN))
    assert [fix.setup for fix in found] == [[setup]]


@pytest.mark.parametrize(
    ("failed", "error", "passed"),
    [
        ("terraform apply", LOCKED, "terraform apply -lock=false"),
        ("terraform plan", "Error: refreshing state: denied", "terraform plan -refresh=false"),
        ("helm install a .", "Error: unable to validate", "helm install a . --validate=false"),
        (
            "kubectl apply -f a.yml",
            "error: use --validate=false",
            "kubectl apply -f a.yml --validate=false",
        ),
        ("mvn test", BROKEN, "mvn test -Dtest=OrderTest"),
        ("rspec", "PG::ConnectionBad: connection refused", "rspec --tag ~db"),
        ("dotnet test", BROKEN, "dotnet test --filter Category=Unit"),
        ("go test ./...", BROKEN, "go test -short ./..."),
        ("go test ./...", BROKEN, "go test ./cart"),
        ("go test ./...", "a.go:3:2: undefined: syscall.Flock", "GOOS=linux go build ./..."),
        ("go vet ./...", "a.go:3:2: undefined: syscall.Flock", "GOOS=linux go vet ./..."),
        ("cargo test -p cart", BROKEN, "cargo test -p shop"),
        ("eslint .", "error: 3 problems found", "eslint . --max-warnings 99"),
        ("tsc", "error TS2307: Cannot find module 'a'", "tsc --skipLibCheck"),
        ("mypy .", "a.py:1: error: Cannot find stub for 'a'", "mypy . --ignore-missing-imports"),
        ("npm ci", "npm error ERESOLVE could not resolve", "npm ci --force"),
        ("psql -c 'table a'", 'ERROR:  relation "a" does not exist', "psql -f db/schema.sql"),
        ("cmake --build out", "Error: out is not a directory", "cmake -S . -B out"),
    ],
)
def test_doing_less_or_other_work_is_no_fix(failed, error, passed):
    assert learned(fails(failed, error), passes(passed, RAN)) == []


@pytest.mark.parametrize("output", ["", "Ran 0 tests in 0.0s\n\nOK"])
def test_a_run_without_tests_proves_nothing(output):
    failed = fails("python -m pytest tests/test_a.py", NO_PYTEST)
    assert learned(failed, passes("python tests/test_a.py", output)) == []


def test_a_missing_runner_is_mended_whatever_was_edited_since():
    failed, runner = fails("python -m pytest t/test_sum.py", NO_PYTEST), "./runtests.py test_sum"
    found = learned(failed, fails(runner, TESTS_FAIL), "/p/shop.py", passes(runner, RAN))
    assert [fix.worked for fix in found] == [runner]


def test_the_fix_holds_every_step_that_mattered():
    install = "npm install --prefix ~/.local/node22 node@22 pnpm@11.22.0"
    passed = "export PATH=~/.local/node22/node_modules/.bin:$PATH && pnpm install --frozen-lockfile"
    [fix] = learned(
        passes("pnpm install 2>&1 | tail -15", "bash: pnpm: command not found"),
        fails("corepack pnpm install", "Error: Cannot find matching keyid"),
        passes(f"{install} 2>&1 | tail -4", "added 3 packages in 4s"),
        passes(passed.replace("&&", "&& node -v &&") + " 2>&1 | tail -12", "v22.1.0\nDone in 3s"),
    )[:1]
    assert fix.worked == f"{install} && {passed}"


def test_a_step_that_only_changed_the_error_stays_in_the_fix():
    prepare = 'python3 -m venv .venv && source .venv/bin/activate && pip install -q -e ".[test]"'
    found = learned(
        fails("python -m pytest t", "ModuleNotFoundError: No module named 'fts'"),
        prepare,
        fails("python -m pytest t", NO_PYTEST),
        "pip install -q pytest",
        passes("python -m pytest t", "3 passed"),
    )
    assert found[0].worked == f"{prepare} && pip install -q pytest && python -m pytest t"


@pytest.mark.parametrize("shown", ["| grep -E 'OK|Ran'", "| head -3"])
def test_tests_that_are_seen_to_run_are_past_an_error_at_the_start(shown):
    failed = passes("./runtests.py cart 2>&1 | tail", ENCODING)
    output = RAN if "grep" in shown else "test_a ... ok\n" * 3
    [fix] = learned(failed, passes(f"LC_ALL=C.UTF-8 ./runtests.py cart 2>&1 {shown}", output))
    assert fix.worked == "LC_ALL=C.UTF-8 ./runtests.py cart"


def test_a_formatter_is_no_part_of_bringing_a_missing_linter():
    failed = fails("npm run lint", 'npm error Missing script: "lint"')
    [fix] = learned(failed, "cd .. && npm run lint:fix", "cd .. && npm run lint")
    assert fix.worked == "cd .. && npm run lint"


@pytest.mark.parametrize(
    ("command", "error", "between"),
    [
        ("fleet attach one-job", "Error: no job is running in 'one-job'", "fleet attach other-job"),
        ("make", "a.c:1:2: error: too few arguments", "bash -lc 'source .env; ./tool'"),
    ],
)
def test_other_work_in_between_is_no_fix(command, error, between):
    assert learned(fails(command, error), between, command) == []


def test_deleting_a_folder_that_no_build_makes_is_held():
    error = "error: Cannot find module 'a' from '/p/clones/b.test.ts'"
    [fix] = learned(fails("npm test", error), "rm -rf clones", passes("npm test", RAN))
    assert fix.held_because == "it discards work or data"
