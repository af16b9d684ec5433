"""Any order of writes, cues, consolidations and hours: previews change nothing, nothing is lost."""

import contextlib
import itertools

from hypothesis import seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from cuecard.briefing import api as briefing
from cuecard.editing import api as editing
from cuecard.errors import ConflictError
from cuecard.roles import api as roles
from cuecard.schema.activity import Preview
from cuecard.schema.knowledge import ConsolidationResult, KnowledgeEdit, NewKnowledge, NewMemory
from cuecard.schema.roles import Bind, Deliver

words = st.sampled_from(["refund", "invoice", "cart"])
picks = st.integers(0, 50)


def test_previews_change_nothing_and_no_memory_is_lost(app, user, clock, new_session):
    numbers = itertools.count()
    reached = set()

    def state():
        return [database.connection.serialize() for database in (app.core.store, app.core.activity)]

    class Lifecycle(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.role, self.session = f"Role{next(numbers)}", new_session()
            self.written, self.frozen, self.work = {}, {}, None
            app.roles.registry.put(self.role, "A persona.")
            roles.bind(app.call(user), Bind(session=self.session.id, role=self.role))
            self.session.start()
            self.remember("refund")
            self.remember("cart")

        def pick(self, number):
            return list(self.written)[number % len(self.written)]

        def add(self, word, **fields):
            fields |= {"title": f"On {word}s", "focus": word, "keywords": [word]}
            request = NewKnowledge(content=f"<fact {next(numbers)}>", **fields)
            return roles.add_knowledge(app.call(self.session.caller), None, request)

        @rule(word=words)
        def remember(self, word):
            card = self.add(word)
            self.written[card.id] = card.detail

        @rule(word=words)
        def finish_a_plan(self, word):
            self.add(word, kind="plan", plan={"status": "done"})

        @rule(number=picks, reads_first=st.booleans())
        def edit(self, number, reads_first):
            card_id, text = self.pick(number), f"<fact {next(numbers)}>"
            if reads_first:
                editing.read(app.call(self.session.caller), card_id)
            with contextlib.suppress(ConflictError):
                roles.edit_knowledge(
                    app.call(self.session.caller), card_id, KnowledgeEdit(content=text)
                )
                self.written[card_id] = text

        @rule(hours=st.sampled_from([1, 25, 73, 170]), tidies=st.booleans())
        def wait(self, hours, tidies):
            clock.advance(hours=hours)
            if tidies:
                app.roles.lifecycle.run_upkeep(self.role, app.roles.registry.policy(self.role))

        @rule(word=words, is_prompt=st.booleans())
        def cue(self, word, is_prompt):
            (self.session.prompt if is_prompt else self.session.shell)(f"echo {word}")

        @rule(force=st.booleans())
        def fetch_work(self, force):
            with contextlib.suppress(ConflictError):
                self.work = roles.open_consolidation(
                    app.call(self.session.caller), None, force=force
                )

        @precondition(lambda self: self.work)
        @rule()
        def complete_work(self):
            text = " ".join(card.detail for card in self.work.inputs)
            summary = NewMemory(title="Summary", focus="all", keywords=["all"], content=text)
            result, work_id = ConsolidationResult(memories=[summary]), self.work.consolidation.id
            with contextlib.suppress(ConflictError):
                roles.complete_consolidation(app.call(self.session.caller), work_id, result)

        @rule(word=words, cue=st.sampled_from(["prompt", "command", "error", "file", None]))
        def preview(self, word, cue):
            before = state()
            request = Preview(role=self.role, **({cue: word} if cue else {}))
            previewed = briefing.preview(app.call(user), request)
            assert state() == before
            assert not any("manager.log" in line for line in previewed.advisories)
            if cue == "prompt":
                packet = roles.deliver(app.call(user), self.role, Deliver(message=word))
                assert [r.id for r in packet.required_reads] == [
                    choice.id for choice in previewed.cards if choice.reason != "role"
                ]

        @invariant()
        def every_memory_is_kept_and_can_be_recalled(self):
            stored = {card.id: card for card in app.core.cards.each(f"role:{self.role}")}
            for card_id, text in self.written.items():
                card = stored[card_id]
                holders = [c for c in stored.values() if c.memory and card_id in c.memory.inputs]
                assert card.detail == text
                assert len(holders) == (card.status != "active")
                assert all(c.status == "active" and text in c.detail for c in holders)
                for holder in holders:
                    assert self.frozen.setdefault(holder.id, holder.detail) == holder.detail
            reached.update(work.status for work in app.roles.consolidations.of(self.role))
            reached.update((card.kind, card.status) for card in stored.values())
            assert len(app.roles.consolidations.requested(self.role)) <= 1

    run = settings(max_examples=30, stateful_step_count=40, deadline=None, database=None)
    run_state_machine_as_test(seed(5)(Lifecycle), settings=run)

    assert reached >= {"completed", "superseded", ("plan", "archived"), ("memory", "archived")}
