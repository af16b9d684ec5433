from pathlib import Path

import pytest

from cuecard.errors import InvalidError
from cuecard.settings import SettingsFile


@pytest.fixture
def file(tmp_path):
    return tmp_path / "settings.toml"


def test_values_are_typed_and_a_project_overrides_them(file):
    file.write_text("# mine\n[recall]\nsession_cap = 4 # few\n")
    settings = SettingsFile(str(file))
    settings.set("recall.sensitivity", "eager", "p1")
    settings.set("briefing.git", "false")
    assert settings.get().recall.sensitivity == "balanced"
    assert settings.get("p1").recall.sensitivity == "eager"
    assert settings.get("p1").recall.session_cap == 4
    assert settings.value("briefing.git", "p1") is False
    assert "session_cap = 4 # few" in file.read_text()


@pytest.mark.parametrize(
    ("key", "value", "project", "message"),
    [
        ("recall.cap", "3", None, "no setting 'recall.cap'"),
        ("recall.session_cap", "many", None, "recall.session_cap: .*integer"),
        ("recall.sensitivity", "loud", None, "'quiet', 'balanced' or 'eager'"),
        ("manager.port", "1", "p1", "without --project"),
    ],
)
def test_a_bad_setting_is_named_and_not_stored(file, key, value, project, message):
    with pytest.raises(InvalidError, match=message):
        SettingsFile(str(file)).set(key, value, project)
    assert not file.exists()


def test_a_broken_file_keeps_the_last_good_values_and_is_not_overwritten(file):
    settings = SettingsFile(str(file))
    settings.set("recall.session_cap", 2)
    assert settings.get().recall.session_cap == 2
    file.write_text("paused = false\n[recall\n")
    assert settings.get().recall.session_cap == 2
    assert "line 2" in settings.problem
    with pytest.raises(InvalidError, match="line 2"):
        settings.set("paused", True)
    assert Path(file).read_text() == "paused = false\n[recall\n"


def test_a_file_that_was_never_readable_counts_as_a_pause(file):
    file.write_text("paused = true\n[recall\n")
    assert SettingsFile(str(file)).get("p1").paused


def test_a_file_saved_on_windows_reads_the_same(file):
    file.write_bytes("[recall]\r\nsession_cap = 7\r\n".encode("utf-16"))
    assert SettingsFile(str(file)).get().recall.session_cap == 7
