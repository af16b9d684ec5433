import re

from cuecard.roles import api as roles
from cuecard.schema.knowledge import KnowledgeEdit, Memory

MEMORY = {"title": "Small diffs", "focus": "diff size", "keywords": "diff, size", "content": "Ask"}


def section(reply, name):
    return re.search(rf'<section class="panel" id="{name}".*?</section>', reply.text, re.S)[0]


def test_a_role_shows_each_kind_in_its_place_and_touches_none(visitor, app, add):
    steps = [{"title": "Read it", "status": "done"}, {"title": "Run it", "status": "in_progress"}]
    add("Audit billing", kind="plan", plan={"steps": steps})
    add("Bisecting", kind="skill")
    recent = add("Ines likes small diffs")
    app.core.cards.put(
        add("Team habits").model_copy(update={"memory": Memory(tier="consolidated")})
    )

    reply = visitor.get("/roles/reviewer")
    visitor.get(f"/cards/{recent.id}")
    assert "every diff twice" in section(reply, "persona")
    assert re.search(r'"done".*Read it.*"in progress".*Run it', section(reply, "plan"), re.S)
    assert "Bisecting" in section(reply, "skill")
    for name, title in (("recent", "Ines likes small diffs"), ("consolidated", "Team habits")):
        assert re.findall(r"data-row>(.*?)<", section(reply, name)) == [title]
    assert app.core.cards.get(recent.id) == recent


def test_older_memories_are_a_page_away(visitor, add):
    for n in range(11):
        add(f"Memory {n}.")
    assert "Memory 0." not in visitor.get("/roles/reviewer").text
    assert "Memory 0." in visitor.get("/roles/reviewer?group=recent&page=2").text


def test_writing_a_memory_follows_the_roles_rules(visitor, app, user, add):
    refused = visitor.submit("/roles/reviewer/new", **MEMORY | {"title": "long " * 40})
    assert (refused.status_code, 'value="diff size"' in refused.text) == (422, True)
    visitor.submit("/roles/reviewer/new", **MEMORY)
    (card,) = app.core.cards.newest(["role:reviewer"])
    assert card.keywords == ["diff", "size"]

    roles.edit_knowledge(app.call(user), card.id, KnowledgeEdit(content="Ask for a split"))
    edit = MEMORY | {"title": "Tiny diffs", "opened": "1"}
    stopped = visitor.submit(f"/knowledge/{card.id}", **edit | {"content": "Tell"}, revision="1")
    assert (stopped.status_code, "Ask<ins> for a split</ins>" in stopped.text) == (409, True)
    visitor.submit(f"/knowledge/{card.id}", **edit, revision="1")
    card = app.core.cards.get(card.id)
    assert (card.summary, card.detail) == ("Tiny diffs", "Ask for a split")


def test_an_old_memory_can_be_corrected(visitor, app, add, clock):
    card = add("Ines likes small diffs")
    clock.advance(days=2)
    assert visitor.submit(f"/knowledge/{card.id}", **MEMORY, revision="1").status_code == 200
    assert app.core.cards.get(card.id).summary == "Small diffs"


def test_a_card_leads_back_to_its_role_and_offers_only_edits_that_work(visitor, app, add):
    card = add("Team habits")
    text = visitor.get(f"/cards/{card.id}").text
    assert 'href="/roles/reviewer?' in text
    assert ">Edit<" in text

    app.core.cards.put(card.model_copy(update={"memory": Memory(tier="consolidated")}))
    text = visitor.get(f"/cards/{card.id}").text
    assert (">Edit<" in text, "cannot be edited" in text) == (False, True)
    revision = app.core.cards.get(card.id).revision
    refused = visitor.submit(f"/knowledge/{card.id}", **MEMORY, revision=revision)
    assert (refused.status_code, "is consolidated" in refused.text) == (409, True)


def test_a_proposed_persona_is_shown_and_decided(visitor, app, add):
    role = app.roles.registry.propose("reviewer", "You read every diff once.")
    assert "<del>twice</del><ins>once</ins>" in visitor.get("/roles/reviewer").text
    later = app.roles.registry.propose("reviewer", "You approve everything.")
    unseen = visitor.submit("/roles/reviewer", proposal="accept", revision=role.revision)
    assert unseen.status_code == 409
    visitor.submit("/roles/reviewer", proposal="accept", revision=later.revision)
    assert app.roles.registry.get("reviewer").persona == "You approve everything."


def test_a_cue_can_be_tried_as_a_role(visitor, add):
    add("Ines likes small diffs")
    cue = {"cue": "prompt", "text": "Start the review"}
    assert "Ines likes small diffs" in visitor.submit("/try", **cue, role="reviewer").text
    assert "Ines likes small diffs" not in visitor.submit("/try", **cue).text
