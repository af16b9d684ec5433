"""Real managers that edit at random while they are killed and the database is restarted."""

import os
import random
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from cuecard import Client
from cuecard.edge import lifecycle
from cuecard.errors import NotFoundError, UnavailableError
from tests.support.waiting import eventually
from tests.team.members import make_clone

_SHARED = {"id", "summary", "detail", "status", "tags", "impact"}
_HOT_CARDS = 8


class Teammate:
    """Remembers what its manager acknowledged."""

    def __init__(self, name, folder, url):
        self.name, self.url, self.dice = name, url, random.Random(f"{folder.parent.name}{name}")
        self.client = Client(make_clone(folder / "clone"), home=folder / "home")
        self.learned, self.purged, self.maybe_purged = set(), set(), set()
        self.last_wording = {}
        self.steps = 0

    def join(self):
        self.client.config_set("recall.model", "")
        self.client.team_connect(self.url, self.name)

    def work(self, until):
        while not until.wait(self.dice.uniform(0, 0.05)):
            # The manager was killed, or a teammate purged the card a moment ago.
            with suppress(UnavailableError, NotFoundError):
                self._step(f"{self.name} step {self.steps} {self.dice.random()}")
                self.steps += 1

    def kill(self):
        with suppress(UnavailableError, ProcessLookupError):
            os.kill(self.client.manager_start().pid, signal.SIGKILL)

    def cards(self):
        return self.client.list(status="all", limit=1_000_000).cards

    def active(self):
        active = (card for card in self.cards() if card.status == "active")
        return {card.id: card.model_dump(include=_SHARED) for card in active}

    def wordings(self, card_id):
        with suppress(NotFoundError):
            return {card.summary for card in self.client.history(card_id).revisions}
        return set()

    def _step(self, text):
        # Everybody edits the same few cards, so that edits collide.
        hot = sorted(card.id for card in self.cards() if not card.proposal)[:_HOT_CARDS]
        roll = self.dice.random()
        if roll < 0.3 or not hot:
            self.learned.add(self.client.learn(text).id)
            return
        card = self.dice.choice(hot)
        if roll < 0.7:
            self.last_wording.pop(card, None)
            self.client.edit(card, summary=text)
            self.last_wording[card] = text
        elif roll < 0.85:
            self.client.edit(card, tags=[self.name], impact=self.dice.random())
        elif roll < 0.98:
            self.client.edit(card, status=self.dice.choice(["active", "retired"]))
        else:
            self.maybe_purged.add(card)
            self.client.forget(card, purge=True)
            self.purged.add(card)


def storm(postgres, folder, *, managers, kills, restarts, steps_between):
    """Returns counts of what happened, and `faults`: each thing that was lost or that differs."""
    url = postgres.url(postgres.new_database())
    team = [Teammate(f"m{n}", folder / f"m{n}", url) for n in range(managers)]
    dice, calm = random.Random(folder.name), threading.Event()

    def let_them_work():
        goal = sum(each.steps for each in team) + steps_between
        eventually(lambda: sum(each.steps for each in team) >= goal, timeout=120)

    try:
        with ThreadPoolExecutor(managers) as threads:
            list(threads.map(Teammate.join, team))
            working = [threads.submit(each.work, calm) for each in team]
            try:
                for blow in dice.sample(
                    ["kill"] * kills + ["restart"] * restarts, kills + restarts
                ):
                    let_them_work()
                    if blow == "kill":
                        dice.choice(team).kill()
                    else:
                        postgres.stop()
                        let_them_work()
                        postgres.start()
                let_them_work()
            finally:
                calm.set()
                for each in working:
                    each.result()
        return _outcome(team)
    finally:
        for each in team:
            lifecycle.stop(each.client.home)


def _outcome(team):
    for each in team * 2:
        each.client.team_sync()
    states = [each.client.team_status() for each in team]
    faults = [f"{s.author} is {s.status}" for s in states if s.status != "ok"]
    faults += [f"{each.name} differs" for each in team if each.active() != team[0].active()]
    maybe_purged = set().union(*(each.maybe_purged for each in team))
    held = {each.name: {card.id: card for card in each.cards()} for each in team}
    for each in team:
        own = held[each.name]
        for card in each.learned - maybe_purged:
            # A card that was retired before it was first sent stays with its author.
            stays = card in own and own[card].status == "retired"
            if not stays and any(card not in cards for cards in held.values()):
                faults.append(f"{card} was lost")
        faults += [f"{c} outlived its purge" for c in each.purged for h in held.values() if c in h]
        drafts = {card.summary for card in own.values() if card.proposal}
        for card, text in each.last_wording.items():
            if card in maybe_purged or text in drafts or own[card].summary == text:
                continue
            if not any(text in other.wordings(card) for other in team if other is not each):
                faults.append(f"{text!r} was overwritten unseen")
    return {
        "steps": sum(each.steps for each in team),
        "cards": sum(len(each.learned) for each in team),
        "conflicts": sum(state.conflicts for state in states),
        "faults": faults,
    }
