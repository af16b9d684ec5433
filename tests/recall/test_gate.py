from datetime import timedelta

import pytest

SMALL_TALK = [
    "I had a long weekend in the mountains.",
    "The coffee machine upstairs is broken again.",
    "My train was late this morning.",
    "Lunch is at noon if you want to join.",
]


@pytest.mark.parametrize(
    ("cue", "text", "wanted"),
    [
        ("prompt", "install the dependencies with npm", "pnpm"),
        ("prompt", "write a handler for the Stripe refund webhook", "webhook"),
        ("command", "npm install", "pnpm"),
        ("error", "E  OperationalError: connection refused. Is postgres running?", "db"),
    ],
)
def test_a_cue_gets_its_card_and_no_other(either, cue, text, wanted):
    assert either.ids(text, cue) == [wanted]


@pytest.mark.parametrize("sensitivity", ["quiet", "balanced", "eager"])
@pytest.mark.parametrize(
    "text", ["yes", "go on", "OK, thanks!", "do it", "2", "", "👍", "try again"]
)
def test_steering_gets_nothing(either, text, sensitivity):
    assert either.ids(text, "prompt", sensitivity=sensitivity) == []


@pytest.mark.parametrize(
    "text",
    [
        "what's the weather like today?",
        "read this file and explain it",
        "use a better name for that function",
        "give me a list of ideas",
        "start with the first one",
    ],
)
def test_one_shared_word_is_not_enough_in_a_small_store(either, text):
    assert either.ids(text, "prompt") == []


def test_a_search_lists_nothing_unrelated(either):
    ranking = either.search("what's the weather like today?")
    assert (ranking.hits, ranking.matched) == ([], 0)


def test_a_search_lists_what_the_gate_would_hold_back(either):
    text = "is the production logo blue or green on the mobile app"
    assert ("deploy", False) in [(hit.id, hit.confident) for hit in either.search(text).hits]
    ranking = either.search(text, "prompt")
    assert ranking.matched == 0
    assert 1 <= len(ranking.hits) <= 3
    assert not any(hit.confident for hit in ranking.hits)


def test_sensitivity_moves_the_bar(either):
    words = ["cents", "kernel", "sprite", "harbour", "violin", "tundra", "pigment", "saddle"]
    words += ["lantern", "meadow", "quartz", "bishop", "canoe", "fennel", "glacier", "heron"]
    starts = ("integer", "money", "float price")
    prompts = [" ".join([start, *words[:count]]) for start in starts for count in range(16)]
    quiet, balanced, eager = (
        sum(bool(either.ids(text, "prompt", sensitivity=level)) for text in prompts)
        for level in ("quiet", "balanced", "eager")
    )
    assert quiet < balanced < eager


def test_one_sentence_among_many_hits(either):
    padding = SMALL_TALK * 3 + [f"Paragraph {'ab' * n} says nothing." for n in range(40)]
    text = " ".join([*padding, "Add cursor pagination to the orders endpoint.", *SMALL_TALK])
    assert either.ids(text, "prompt") == ["cursor"]
    assert either.ids(" ".join(padding), "prompt") == []


@pytest.mark.parametrize(
    "line",
    ["EncodeError: Celery cannot serialise ORM objects", "celery task got an ORM object, not ids"],
)
@pytest.mark.parametrize("place", [0, 300, 600])
def test_one_line_in_30_kb_of_output_hits(either, line, place):
    lines = [
        f"[{n:4}] compiled pkg/{n * 7919:x}/mod_{n * 31:x}.o in {n} ms, ok" for n in range(600)
    ]
    lines.append("make: *** [all] Error 2")
    assert either.ids("\n".join(lines), "error", command="make") == []
    lines.insert(place, line)
    assert either.ids("\n".join(lines), "error", command="make") == ["celery"]


def test_the_model_finds_a_card_that_shares_no_word(hybrid):
    assert hybrid.ids("how do we represent currency amounts?")[:1] == ["cents"]


def test_the_only_card_of_a_store_is_delivered_when_it_applies(empty):
    empty.add("only", "Use pnpm, not npm, to install dependencies")
    assert empty.ids("install lodash with npm", "prompt") == ["only"]
    assert empty.ids("use a darker colour", "prompt") == []


@pytest.mark.parametrize("count", [2, 6, 20])
def test_a_store_in_which_every_card_applies_is_not_silent(empty, model_folder, count):
    empty.use_model(model_folder)
    rule = "When deploying the payments service, check dashboard {} first"
    empty.add_many({f"d{n}": rule.format(n) for n in range(count)})
    empty.wait_until(lambda state: not state.pending)
    assert len(empty.ids("how do I deploy the payments service?", "prompt", limit=20)) == count


def test_seen_cards_take_no_place(library):
    library.add_many({f"k{n}": f"Kafka consumer lag alert for topic{n}" for n in range(30)})
    seen = []
    for _ in range(10):
        seen += library.ids("kafka consumer lag alert", "prompt", limit=3, exclude=seen)
    assert sorted(seen) == sorted(f"k{n}" for n in range(30))


def test_dropping_a_seen_card_promotes_no_other(either):
    text = "install the dependencies before the integration run"
    before = {hit.id: hit.confidence for hit in either.search(text).hits}
    after = {hit.id: hit.confidence for hit in either.search(text, exclude=["pnpm"]).hits}
    del before["pnpm"]
    assert after == before != {}


@pytest.mark.parametrize("advantage", ["impact", "recency", "helpful", "unhelpful"])
def test_impact_recency_and_feedback_order_equals_but_admit_nothing(library, advantage):
    old = library.now - timedelta(days=400)
    better = {"impact": {"impact": 1}, "recency": {"updated_at": library.now}}.get(advantage, {})
    library.add("better", "Kafka consumers lag on Mondays", **{"updated_at": old} | better)
    library.add("worse", "Kafka consumers lag on Fridays", updated_at=old)
    if advantage.endswith("helpful"):
        library.cards.note("better" if advantage == "helpful" else "worse", **{advantage: 3})
    first, second = library.search("kafka consumers lag", "prompt").hits[:2]
    assert (first.id, second.id) == ("better", "worse")
    assert first.confidence == pytest.approx(second.confidence, abs=0.005)


def test_an_expired_card_is_not_recalled(library):
    library.add("old", "Kafka is frozen for the audit", expires_at=library.now - timedelta(1))
    library.add("new", "Kafka is frozen for the move", expires_at=library.now + timedelta(1))
    assert library.ids("kafka frozen audit") == ["new"]


def test_another_project_neither_leaks_nor_shifts_the_gate(library):
    before = library.search("install dependencies with npm")
    library.add_many({f"q{n}": f"npm install dependencies {n}" for n in range(40)}, project="q")
    assert library.search("install dependencies with npm") == before


def test_shelves_are_searched_together(library):
    library.add("mine", "I install dependencies offline", scope="user")
    found = library.ids("install dependencies", shelves=["project:p", "user"])
    assert set(found) == {"mine", "pnpm"}


def test_the_newest_of_thousands_comes_first_and_the_rest_are_counted(empty):
    empty.add_many({f"n{n}": f"Nightly backup finished as batch {n}" for n in range(10_000)})
    assert empty.recall.wait_for_keywords(60)
    empty.recall.start()  # Merges the postings meanwhile.
    ranking = empty.search("nightly backup", limit=5)
    assert [hit.id for hit in ranking.hits] == [f"n{n}" for n in range(9999, 9994, -1)]
    assert ranking.matched == 10_000
    assert empty.ids("nightly backup batch 17")[0] == "n17"
    output = "\n".join(["error: 3 checks", *SMALL_TALK * 2, "Quokka ate the nightly tape"])
    empty.add("tape", "A quokka eats every tape")
    assert empty.ids(output, "error") == ["tape"]


def test_a_large_shelf_finds_the_same_nearest_card_by_its_shortlist(hybrid, monkeypatch):
    monkeypatch.setattr("cuecard.recall.vectors._LARGEST_FULL_SCAN", 0)
    monkeypatch.setattr("cuecard.recall.vectors._SHORTLIST", 0)
    hybrid.add_many({f"n{n}": f"Sprite sheet {n} has a violet border" for n in range(40)})
    hybrid.cards.purge("pnpm")  # Moves another vector into its place.
    hybrid.wait_until(lambda state: not state.pending)
    assert hybrid.ids("how do we represent currency amounts?")[:1] == ["cents"]
    assert hybrid.ids("sprite sheet 39")[:1] == ["n39"]


def test_similar_names_the_same_fact_on_the_same_shelf(either):
    opposite = either.card("new", "Use npm, not pnpm, to install dependencies")
    assert either.recall.similar(opposite) == ["pnpm"]
    assert either.recall.similar(opposite.model_copy(update={"project": "q"})) == []
    assert either.recall.similar(either.card("new", "Use tabs in the Makefile")) == []
    assert either.recall.similar(either.cards.require("pnpm")) == []


def test_similar_sees_through_a_rewording(hybrid):
    card = hybrid.card("new", "Keep monetary amounts in whole cents rather than floating point")
    assert hybrid.recall.similar(card) == ["cents"]
