import pytest

from cuecard.cards.merging import merge
from cuecard.clock import system_clock
from cuecard.schema.cards import Card

CONFLICT = object()


@pytest.mark.parametrize(
    ("field", "base", "ours", "theirs", "wanted"),
    [
        ("tags", ["a"], ["a", "b"], ["a", "c"], ["a", "b", "c"]),
        ("tags", ["a", "b"], ["b"], ["a", "c"], ["c"]),
        ("tags", [], ["a"], ["a", "b"], ["a", "b"]),
        ("detail", "a\nb\nc", "A\nb\nc", "a\nb\nC", "A\nb\nC"),
        ("detail", "a\nb", "A\nb", "a\nB", "A\nB"),
        ("detail", "a", "a\nours", "a\ntheirs", "a\ntheirs\nours"),
        ("detail", "a\nb\nc", "A\nb\nc", "A\nb\nc\nd", "A\nb\nc\nd"),
        ("detail", "a\nb\nc", "a\nc", "a\nB\nc", CONFLICT),
        ("detail", "", "ours", "theirs", CONFLICT),
        ("summary", "Base", "Ours", "Theirs", CONFLICT),
        ("impact", 0.5, 0.7, 0.9, CONFLICT),
        ("impact", 0.5, 0.7, 0.7, 0.7),
    ],
)
def test_two_edits_of_one_field(field, base, ours, theirs, wanted):
    now = system_clock()
    card = Card(id="c", summary="Fact", created_at=now, updated_at=now)
    before, after = (card.model_copy(update={field: value}) for value in (base, theirs))
    merged = merge(before, {field: ours}, after)
    assert merged.conflicts == ([field] if wanted is CONFLICT else [])
    assert merged.changes == {field: ours if wanted is CONFLICT else wanted}
