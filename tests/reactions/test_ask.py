import json
import threading

import pytest

from cuecard.briefing import api as briefing
from cuecard.errors import RefusedError, UnavailableError
from cuecard.reactions import api as reactions
from cuecard.reactions.models import key_owners
from cuecard.schema.reactions import ReactionSettings, SaveKey
from tests.reactions.endpoint import Endpoint, Status, usual
from tests.support.program import files_holding

SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def replying(model, change):
    """Change the readers' replies, and leave the pool's alone."""
    model.reply = lambda call: usual(call) if call.is_pool else change(call, usual(call))


def test_the_leaning_is_the_typical_readers_and_the_objections_are_the_personas(model, ask):
    reaction = ask(goal="Get them to retry", audience="Night-shift Nurses")
    assert (reaction.leaning, reaction.simulated, reaction.dissent) == ("positive", True, 5)
    assert reaction.why == "Plain enough for me. Objection (Shopper): It names no next step."
    assert [reader.leaning for reader in reaction.readers] == ["positive", *["negative"] * 5]
    assert {reader.quote for reader in reaction.readers} == {"Payment failed. Try"}
    for call in model.calls[1:]:
        assert "Night-shift Nurses" in call.text
        assert call.fenced("goal") == ["Get them to retry"]
        assert call.body["response_format"]["type"] == "json_schema"
        assert "authorization" not in call.headers


def test_all_readers_are_asked_at_once(model, ask):
    together = threading.Barrier(6, timeout=20)
    replying(model, lambda call, reply: (together.wait(), reply)[1])
    assert len(ask().readers) == 6


def test_at_the_deadline_those_who_answered_are_returned(app, model, ask):
    ask()
    app.core.settings.set("reactions.deadline_seconds", 1.5)
    model.hold(lambda call: call.is_typical or "You are: Clerk" in call.text)
    reaction = ask()
    assert [r.name for r in reaction.readers] == ["Shopper", "Auditor", "Tourist", "Courier"]
    assert (reaction.asked, reaction.leaning) == (6, "negative")
    assert "2 of 6 readers did not answer" in reaction.notes[0]
    assert "typical reader is missing" in reaction.notes[1]


def test_a_reader_who_invents_a_quote_is_left_out(model, ask):
    quotes = {"Clerk": "Refund issued", "Auditor": "“payment   FAILED”"}

    def misquote(call, reply):
        given = [quote for name, quote in quotes.items() if f"You are: {name}" in call.text]
        return reply | {"quote": given[0]} if given else reply

    replying(model, misquote)
    by_name = {reader.name: reader.quote for reader in ask().readers}
    assert "Clerk" not in by_name
    assert by_name["Auditor"] == "Payment failed"


def test_a_model_that_cannot_quote_is_reported_without_its_quotes(model, ask):
    replying(model, lambda call, reply: reply | {"quote": "Refund issued"})
    reaction = ask()
    assert {reader.quote for reader in reaction.readers} == {""}
    assert "No reader quoted the text correctly" in reaction.notes[0]


@pytest.mark.parametrize(
    ("artifact", "versus", "winner", "leaning"),
    [
        ("Short.", "Much longer.", "artifact", "positive"),
        ("Longer.", "Tiny.", "versus", "negative"),
    ],
)
def test_versus_reads_both_orders(model, ask, artifact, versus, winner, leaning):
    reaction = ask(artifact, versus=versus)
    assert (reaction.winner, reaction.leaning) == (winner, leaning)
    firsts = [call.fenced("first")[0] for call in model.calls[1:]]
    assert (firsts.count(artifact), firsts.count(versus)) == (6, 6)


def test_a_choice_may_be_called_the_winner(model, ask):
    replying(model, lambda call, reply: {"reason": "Shorter.", "winner": reply["choice"].upper()})
    assert ask("Short.", versus="Much longer.").winner == "artifact"


def test_a_verdict_that_flips_with_the_order_is_a_tie(model, ask):
    replying(model, lambda call, reply: reply | {"choice": "first"})
    reaction = ask("One.", versus="Another.")
    assert (reaction.winner, reaction.leaning) == ("tie", "mixed")


@pytest.mark.parametrize(
    "form",
    [
        "Sure!\n```json\n%s\n```\nAnything else?",
        '<think>{"reason": "draft", "leaning": "mixed"}</think>%s',
        '{"reaction": %s}',
        '{"reactions": [%s, {"quote": "cut o',
    ],
)
def test_replies_are_read_through_their_wrapping(model, ask, form):
    replying(model, lambda call, reply: form % json.dumps(reply))
    assert ask().readers[0].reason == "Plain enough for me."


def test_labelled_lines_are_read_too(model, ask):
    replying(model, lambda *_: 'Quote: "Try again"\nReason: Vague.\n**Leaning:** Negative')
    reader = ask().readers[0]
    assert (reader.quote, reader.reason, reader.leaning) == ("Try again", "Vague.", "negative")


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (None, "refused"),
        ("I cannot give a positive answer.", "not in the form"),
        (
            {"quote": "", "reason": "Hm.", "leaning": "positive, mixed or negative"},
            "not in the form",
        ),
        (Status(401, "bad key"), "cuecard init KEY"),
        (Status(404, "no such model"), "reactions.model"),
        (Status(429, "slow down", {"Retry-After": 3600}), "rate limited"),
        (Status(307, "", {"Location": "/elsewhere"}), "reactions.base_url"),
    ],
)
def test_no_reaction_is_made_up(model, ask, reply, message):
    model.reply = lambda call: reply
    with pytest.raises(UnavailableError, match=message):
        ask()


def test_a_rate_limit_is_waited_out(model, ask):
    seen = set()

    def once(call, reply):
        first = call.text not in seen
        seen.add(call.text)
        return Status(429, headers={"Retry-After": "0.01"}) if first else reply

    replying(model, once)
    assert (len(ask().readers), len(model.calls)) == (6, 13)


def test_an_endpoint_without_response_format_is_asked_plainly_from_then_on(model, ask):
    model.reply = lambda c: Status(400, "unknown") if "response_format" in c.body else usual(c)
    assert len(ask().readers) == 6
    assert sum("response_format" in call.body for call in model.calls) == 3


def test_a_server_that_is_down_is_named(model, ask):
    model.__exit__()
    with pytest.raises(UnavailableError, match=f"Cannot reach {model.url}"):
        ask()


def test_without_a_model_the_agent_gets_the_instructions(app, endpoint, ask):
    app.core.settings.set("reactions.base_url", endpoint.url)
    reaction = ask(audience="Pilots")
    assert (reaction.leaning, reaction.readers, endpoint.calls) == (None, [], [])
    assert "No model is set" in reaction.why
    assert "Audience: Pilots" in reaction.instructions


@pytest.mark.parametrize(
    ("provider", "path", "header", "value"),
    [
        ("openai", "/v1/chat/completions", "authorization", "Bearer key-of-mine"),
        ("anthropic", "/v1/messages", "x-api-key", "key-of-mine"),
    ],
)
def test_each_provider_gets_its_key(app, home, user, model, ask, provider, path, header, value):
    app.core.settings.set("reactions.provider", provider)
    reactions.save_key(app.call(user), SaveKey(provider=provider, key="key-of-mine"))
    assert ask().leaning == "positive"
    assert {(call.path, call.headers[header]) for call in model.calls} == {(path, value)}
    model.reply = lambda call: Status(401, "key-of-mine is wrong")
    with pytest.raises(UnavailableError) as refusal:
        ask()
    assert "key-of-mine" not in str(refusal.value)
    assert files_holding(home, "key-of-mine") == ["keys.json"]


def test_a_key_goes_only_to_its_own_server_or_one_on_this_machine(app, user, model, ask):
    def key_sent():
        ask()
        return model.calls[-1].headers.get("authorization")

    def save(key, url):
        reactions.save_key(app.call(user), SaveKey(provider="openai", key=key, base_url=url))

    save("of-another-server", "https://models.invalid/v1")
    assert key_sent() is None
    save("of-the-provider", "")
    save("of-another-server", "https://models.invalid/v1")
    assert key_sent() == "Bearer of-the-provider"
    save("its-own", model.url)
    assert key_sent() == "Bearer its-own"
    remote = ReactionSettings(base_url="https://Models.invalid/api/v1")
    assert key_owners(remote) == ["https://models.invalid"]


def test_secrets_are_neither_sent_nor_stored(home, project, model, ask):
    (project / "README.md").write_text(f"Log in with {SECRET}")
    ask(f"Use {SECRET} now", goal=SECRET, audience=f"Holders of {SECRET}", versus=SECRET)
    assert "Log in with" in model.sent
    assert SECRET.lower() not in model.sent.lower()
    assert files_holding(home, SECRET) == files_holding(home, SECRET.lower()) == []


def test_a_paused_project_sends_nothing(app, model, ask):
    app.core.settings.set("paused", True)
    with pytest.raises(RefusedError, match="paused"):
        ask()
    assert model.calls == []


def test_a_pause_during_the_pools_build_keeps_the_text_back(app, model, ask):
    model.reply = lambda call: (app.core.settings.set("paused", True), usual(call))[1]
    with pytest.raises(UnavailableError, match="paused"):
        ask()
    assert model.artifacts == []


def test_tokens_and_past_reactions_are_on_record(app, user, model, ask):
    assert ask().tokens == 770
    spent = briefing.stats(app.call(user)).reactions
    assert (spent.calls, spent.input_tokens, spent.output_tokens) == (7, 700, 70)
    (past,) = reactions.past_reactions(app.call(user)).reactions
    assert (past.excerpt, past.reaction.leaning) == ("Payment failed. Try again.", "positive")


def test_a_local_model_is_not_reached_through_a_proxy(model, ask, monkeypatch):
    with Endpoint() as proxy:
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        assert ask().leaning == "positive"
        assert proxy.calls == []
