"""A new field of `Card` must not silently miss sync, import, export, the console or the CLI."""

import inspect

import pytest

from cuecard.cli import cards as cli
from cuecard.client import LearningFields
from cuecard.clock import system_clock
from cuecard.console.card_form import fields_of, form_of
from cuecard.exchange import cardfile
from cuecard.schema.cards import MATCH_FIELDS, Card, CardEdit, Learn, Mark, fields_marked
from cuecard.team.content import digest

# What a user may set both when saving a card and later.
USER_SET = Learn.model_fields.keys() & CardEdit.model_fields.keys()


def card(**fields):
    now = system_clock()
    return Card(id="a", summary="A fact", created_at=now, updated_at=now, **fields)


@pytest.mark.parametrize("name", Card.model_fields)
def test_every_field_either_travels_or_is_marked_as_staying(name):
    travels = name in fields_marked(Mark.SYNCED) + fields_marked(Mark.IMPORTED)
    stays = name in fields_marked(Mark.USAGE) + fields_marked(Mark.BOOKKEEPING)
    assert travels != stays, f"Give Card.{name} a Mark; CONTRIBUTING.md says how."


def test_the_fields_that_0_1_0_synced_are_still_synced():
    released = [
        "kind",
        "summary",
        "detail",
        "type",
        "impact",
        "tags",
        "status",
        "on_command",
        "on_file",
        "on_error",
        "checks",
        "superseded_by",
        "focus",
        "keywords",
        "memory",
        "plan",
        "expires_at",
    ]
    # The digest follows the order of the fields, and teammates compare digests.
    assert [name for name in fields_marked(Mark.SYNCED) if name in released] == released


def test_what_users_set_is_imported_and_has_a_place_in_the_console_the_client_and_the_cli():
    assert set(MATCH_FIELDS) <= USER_SET
    assert USER_SET - {"scope"} <= set(fields_marked(Mark.IMPORTED))
    assert fields_of(form_of(card())).keys() == USER_SET
    assert {"summary", *LearningFields.__annotations__} == USER_SET
    parameters = {"type": "kind", "expires_at": "expires"}
    for command in (cli.learn, cli.edit):
        assert {parameters.get(name, name) for name in USER_SET} <= set(
            inspect.signature(command).parameters
        )


@pytest.mark.parametrize("name", sorted(MATCH_FIELDS.keys() - {"on_edit"}))
def test_a_list_of_matches_is_synced_exported_and_shown(name):
    values = ["first one", "second one"]
    matching = card(**{name: values})
    assert digest(matching) != digest(card())
    assert cardfile.parse(cardfile.render(matching, with_project=False))[name] == values
    assert fields_of(form_of(matching))[name] == values
    assert "first one, second one" in cli.describe(matching)


def test_edit_matches_are_synced_exported_and_shown():
    values = [{"files": ["*.{ts,tsx}", "lib/"], "adds": ": any"}, {"new_file": True}]
    matching = card(on_edit=values)
    assert digest(matching) != digest(card())
    exported = cardfile.parse(cardfile.render(matching, with_project=False))["on_edit"]
    assert card(on_edit=exported).on_edit == matching.on_edit
    assert card(on_edit=fields_of(form_of(matching))["on_edit"]).on_edit == matching.on_edit
    assert "adds /: any/ to *.{ts,tsx} or lib/, any file (new)" in cli.describe(matching)
