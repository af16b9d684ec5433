"""Commands for PowerShell and cmd match cards, and commands for `sh` keep their meaning."""

import base64

import pytest

from cuecard.cards.command_patterns import CommandPattern, command_keys
from cuecard.shell.commands import read, written_paths

PUSH = "git push --force"
ENCODED = base64.b64encode(PUSH.encode("utf-16-le")).decode()
SPELLINGS = {
    "npm install": [
        "npm.cmd install x",
        "NPM.CMD install x",
        "& npm install x",
        r'& "C:\Program Files\nodejs\npm.cmd" install x',
        r"& 'C:\Program Files\nodejs\npm.cmd' install x",
        r"& $env:APPDATA\npm\npm.cmd install",
        "$env:CI=1; npm install x",
        '$env:CI = "1"; npm install x 2>$null',
        "set CI=1 && call npm install",
    ],
    "scripts/build.ps1": [
        r".\scripts\build.ps1",
        r"pwsh -NoProfile -ExecutionPolicy Bypass -File scripts\build.ps1 -Fast",
    ],
    r".\gradlew.bat test": [r".\gradlew.bat test", "./gradlew test"],
    "pytest": [r".venv\Scripts\pytest.exe -q", r".venv\Scripts\python.exe -m pytest"],
    "Remove-Item -Recurse": ["remove-item -recurse x", r"Remove-Item .\build\ -RECURSE -Force"],
    PUSH: [
        "git.exe push --force",
        "Git push --force",
        r"cd C:\shop\; git push --force",
        r"cd C:\shop\ && git push --force",
        r'Set-Location "C:\my shop\"; git push --force',
        "git push `\n  --force",
        "git push `\r\n  --force",
        "if ($?) { git push --force }",
        "if ($?) {git push --force} else {exit 1}",
        "try { git push --force } catch { exit 1 }",
        "'a','b' | ForEach-Object { git push --force $_ }",
        "$result = git push --force 2>&1",
        'powershell -Command "git push --force"',
        "powershell.exe -NoProfile -c git push --force",
        f"pwsh -EncodedCommand {ENCODED}",
        "Invoke-Expression 'git push --force'",
        "cmd /c git push --force",
        'CMD.EXE /d /s /C "cd x && git push --force"',
        "cmd //c git push --force",
    ],
}


@pytest.mark.parametrize(
    ("pattern", "command"), [(key, each) for key, group in SPELLINGS.items() for each in group]
)
def test_a_windows_spelling_matches(pattern, command):
    wanted, commands = CommandPattern.of(pattern), read(command)
    assert wanted.matches(commands)
    assert command_keys(commands) >= set(wanted.keys)


@pytest.mark.parametrize(
    "command", ['Write-Host "git push --force"', "cmd /c echo git push --force", "pwsh -Version"]
)
def test_words_that_do_not_run_match_nothing(command):
    assert not CommandPattern.of(PUSH).matches(read(command))


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (r"cat my\ file a\.b", ("cat", "my file", "a.b")),
        (r"find . -exec rm {} \;", ("find", ".", "-exec", "rm", "{}", ";")),
        (r'printf "a:\n" \"x\"', ("printf", r"a:\n", '"x"')),
        ("cp {a,b}.txt ${HOME}", ("cp", "{a,b}.txt", "${HOME}")),
        (r"\rm -F x", ("rm", "-F", "x")),
    ],
)
def test_posix_commands_read_as_before(command, words):
    assert read(command)[0].words == words


def test_files_that_powershell_writes_are_known():
    command = (
        r"Set-Location src; Set-Content -Value x -Path lib\a.py; 'y' | Out-File .\b.py;"
        " git status >$null 2>NUL"
    )
    assert written_paths(command, "/shop") == ["/shop/src/lib/a.py", "/shop/src/b.py"]
