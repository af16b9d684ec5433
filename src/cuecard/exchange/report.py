"""The counts and remarks of one import."""

from collections import Counter

from cuecard.exchange.placing import Placed
from cuecard.masking import mask
from cuecard.schema.exchange import Imported, Remark

_SAMPLE_CARDS = 5
_KINDS_OF_NOTE = 200


class Report:
    def __init__(self, format: str, *, dry_run: bool) -> None:
        self.totals = Imported(format=format, dry_run=dry_run)
        self.items = 0
        self._first_places: dict[str, str] = {}
        self._repeats: Counter[str] = Counter()

    def count(self, where: str, placed: Placed) -> None:
        totals = self.totals
        if placed.outcome == "imported":
            totals.imported += 1
            totals.drafts += placed.card.status == "draft"
            if len(totals.sample) < _SAMPLE_CARDS:
                totals.sample.append(placed.card.summary[:200])
        elif placed.outcome == "updated":
            totals.updated += 1
        else:
            totals.merged += 1
            totals.drafts += placed.outcome == "proposed"
        if placed.note:
            self.note(where, placed.note)

    def skip(self, where: str, reason: str) -> None:
        self.totals.skipped.append(Remark(where=mask(where), reason=mask(reason)))

    def note(self, where: str, reason: str) -> None:
        """A note that repeats is given once, with a count."""
        if reason in self._first_places or len(self._first_places) < _KINDS_OF_NOTE:
            self._first_places.setdefault(reason, where)
            self._repeats[reason] += 1

    def result(self) -> Imported:
        notes = []
        for reason, where in self._first_places.items():
            more = self._repeats[reason] - 1
            place = f"{where} and {more:,} more" if more else where
            notes.append(Remark(where=mask(place), reason=mask(reason)))
        return self.totals.model_copy(update={"notes": notes})
