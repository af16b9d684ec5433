import json

import pytest

from cuecard.exchange import api as exchange
from cuecard.learnings import api as learnings
from cuecard.schema.cards import Learn
from cuecard.schema.exchange import Import

TWO_LESSONS = [
    ("Format the year with %y", "Format the year with %Y"),
    ("In controllers, call save", "In controllers, call save!"),
    ("Persist with `save`", "Persist with `Save`"),
    ("Jobs run user.save", "Jobs run user.save!"),
    ("Build with docker build .", "Build with docker build .."),
    ("Dates are yyyy-MM-dd", "Dates are yyyy-mm-dd"),
    ("The field is userId", "The field is userID"),
    ("Set http_proxy first", "Set HTTP_PROXY first"),
    ("Import from ./Button", "Import from ./button"),
    ("Indent with `a  b`", "Indent with `a b`"),
    ("The admin password is hunter2!x", "The admin password is Tr0ub4dor&3"),
]


@pytest.fixture
def bring(app, user, tmp_path):
    def run(*summaries, name="rules.jsonl"):
        file = tmp_path / name
        file.write_text("".join(json.dumps({"summary": each}) + "\n" for each in summaries))
        return exchange.import_from(app.call(user), Import(path=str(file))).imported

    return run


@pytest.mark.parametrize("pair", TWO_LESSONS)
def test_lessons_that_differ_in_code_or_in_a_secret_stay_two(app, user, pair):
    saved = [learnings.learn(app.call(user), Learn(summary=each)) for each in pair]
    assert [each.status for each in saved] == ["recorded", "recorded"]


@pytest.mark.parametrize("pair", TWO_LESSONS)
def test_an_import_keeps_both_and_a_second_one_adds_nothing(bring, pair):
    assert bring(*pair) == 2
    assert bring(*pair) == 0
    assert bring(*reversed(pair)) == 0


def test_masked_cards_of_two_files_stay_two(bring):
    for name, summary in zip(("a.jsonl", "b.jsonl"), TWO_LESSONS[-1], strict=True):
        assert [bring(summary, name=name), bring(summary, name=name)] == [1, 0]


@pytest.mark.parametrize(
    "pair",
    [
        ("Don't use `make all` in CI.", "don't  use `make all` in ci"),
        ("NEVER push on a Friday!", "Never push on a friday"),
        ("Edit src/App.tsx.", "edit src/App.tsx"),
        ("测试库是只读的，不要写入。", "测试库是只读的，不要写入"),
    ],
)
def test_prose_still_folds(app, user, pair):
    saved = [learnings.learn(app.call(user), Learn(summary=each)) for each in pair]
    assert saved[1].status == "merged"


@pytest.mark.parametrize(
    ("in_the_file", "as_first_stored"),
    [
        ("Call add(password=hashed_password) first", "Call add(password=[masked]) first"),
        ("Staging API key: x7Kq9ZpL2mVw8RtY", "Staging API key: x7Kq9ZpL2mVw8RtY"),
    ],
)
def test_a_card_imported_under_the_first_masking_rules_is_not_added_again(
    app, bring, in_the_file, as_first_stored
):
    bring("Stands in for the old card")
    app.core.store.execute("INSERT INTO first_masking SELECT id FROM cards")
    sql = "UPDATE cards SET body = json_set(body, '$.summary', ?)"
    app.core.store.execute(sql, (as_first_stored,))
    assert bring(in_the_file, "Another rule") == 1
    assert bring(in_the_file, "Another rule") == 0
