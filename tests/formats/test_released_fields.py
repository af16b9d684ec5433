"""A program that reads a field of a released result, or of a released class, keeps working."""

from pathlib import Path

from tests.formats.fields import python_fields, result_fields

RECORDS = sorted(Path(__file__).parent.glob("[0-9]*/fields.txt"))


def test_no_released_field_is_gone(project, monkeypatch):
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
    released = {line for record in RECORDS for line in record.read_text().splitlines()}
    assert "tool recall cards[].id" in released
    assert sorted(released - result_fields(project) - python_fields()) == []
