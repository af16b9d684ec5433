"""Random histories of two people, their branches and one remote."""

import itertools
import os
import re

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.sharing.people import Person, make_remote

ACTIONS = (
    *("learn", "edit", "edit", "retype", "retire", "weigh"),
    *("exchange", "exchange", "switch", "session", "restart"),
)
STEPS = st.tuples(st.integers(0, 1), st.sampled_from(ACTIONS), st.integers(0, 5))


class History:
    def __init__(self, folder):
        remote = make_remote(folder)
        ada = Person("ada", remote)
        ada.share()
        ada.learn("Text 0")
        ada.push()
        self.people = [ada, Person("bo", remote)]
        self.people[1].share()
        self.numbers = itertools.count(1)
        self.written = []
        self.replaced = set()
        """The texts that somebody saw and then changed, or turned down in a review."""
        for person in self.people:
            person.git("branch", "topic")

    def text(self, person):
        self.written.append((person, f"Text {next(self.numbers)}"))
        return self.written[-1][1]

    def step(self, person, action, choice):
        if action in ("session", "restart"):
            return person.start() if action == "session" else person.restart()
        if action == "exchange":
            return self.exchange(person, choice)
        if action == "switch":
            person.commit()
            is_main = person.git("branch", "--show-current") == "main"
            return person.git("switch", "topic" if is_main else "main")
        cards = sorted(person.cards(), key=lambda card: card.created_at)
        if action == "learn" or not cards:
            return person.learn(self.text(person))
        card = cards[choice % len(cards)]
        if action == "edit":
            self.replaced.add(card.summary)
            person.edit(card.id, summary=self.text(person))
        elif action == "retype" and person.file(card.id).exists():
            old = re.search(r"Text \d+", person.file(card.id).read_text())[0]
            self.replaced.add(old)
            person.retype(card.id, old, self.text(person))
            person.start()
        elif action == "retire":
            person.forget(card.id)
        else:
            person.edit(card.id, impact=choice / 10)
        return None

    def exchange(self, person, choice):
        person.commit()
        person.git("switch", "main")
        person.git("push", "-qf", "origin", "topic:refs/heads/merging")
        for branch in ("merging", "main"):
            if not person.pull(branch):
                self.review(person, choice)
            person.commit()
        person.git("push", "-q")

    def review(self, person, choice):
        for draft in person.cards("draft"):
            rival = person.card(draft.proposal.card)
            is_accepted = choice % 2 and rival.updated_at <= draft.created_at
            self.replaced.add(rival.summary if is_accepted else draft.summary)
            person.edit(draft.id, status="active" if is_accepted else "retired")
        assert not any("<<<" in file.read_text() for file in person.folder.glob("*.md"))


def texts(person, *, history):
    cards = person.cards("all")
    earlier = [old for card in cards for old in person.app.core.cards.history(card.id)]
    return {card.summary for card in cards + (earlier if history else [])}


@settings(
    max_examples=int(os.environ.get("SHARE_HISTORIES", "8")),
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=list(HealthCheck),
)
@given(steps=st.lists(STEPS, min_size=8, max_size=20))
def test_no_history_loses_text_and_both_end_with_the_same_rules(tmp_path_factory, steps):
    history = History(tmp_path_factory.mktemp("history"))
    ada, bo = history.people
    try:
        for who, action, choice in steps:
            history.step(history.people[who], action, choice)
        for person in (ada, bo, ada, bo):
            history.exchange(person, 0)
            person.start()
        for person, text in history.written:
            assert text in texts(person, history=True)
        current = texts(ada, history=False) | texts(bo, history=False)
        assert {text for _, text in history.written} - history.replaced <= current
        assert ada.summaries() == bo.summaries()
    finally:
        for person in history.people:
            person.app.close()
