"""The questions as a queue, and what each answer has changed."""

import threading

import numpy as np

from kpreason.compute.arrays import Ints, ints
from kpreason.curation import listing
from kpreason.curation.asking import guess, reason
from kpreason.model import vocabulary as v
from kpreason.model.terms import as_term
from kpreason.predict.asking import Asked, worth_asking
from kpreason.predict.crowds import SURE
from kpreason.predict.guesses import Guesses
from kpreason.runs.run import Run
from kpreason.server.cards import GONE, prediction, single, triple_in
from kpreason.server.queues import Content, Given, items_of

_MOST_LISTED, _MOST_KEPT = 50, 200


class Questions:
    def __init__(self) -> None:
        self._before: dict[str, tuple[str, list[str], set[tuple[str, str, bool]]]] = {}
        """By item, when its card was last made: the property, the others of its crowd, and what was published."""
        self._lock = threading.Lock()

    def queue(self, run: Run, given: Given) -> Content:
        found = worth_asking(run.crowds, len(run.terms), _MOST_LISTED) if run.model else []
        guesses = list(map(guess, found))
        rows = [(asked.individual, asked.crowd.predicate, cls) for asked, (cls, _) in zip(found, guesses, strict=True)]
        x, p, c = ints(rows).reshape(-1, 3).T
        items = items_of(run, listing.Listing(x, p, c, np.array([value for _, value in guesses])), [1] * len(found))
        items = [item | {"stands_for": asked.crowd.size} for item, asked in zip(items, found, strict=True)]
        return {"items": items, "total": len(items)}

    def card(self, run: Run, given: Given) -> Content:
        names = list(map(as_term, triple_in(given)))
        x, p = int(run.lookup.individuals(names[:1])[0]), int(run.lookup.properties(names[1:2])[0])
        if run.dataset.verdicts.triples.about(ints([x])):
            return {"closed": "This has a verdict now."}
        listed = worth_asking(run.crowds, len(run.terms), _MOST_LISTED) if run.model else []
        crowds = [asked.crowd for asked in sorted(listed, key=lambda asked: asked.individual != x)]
        if (crowd := next((own for own in crowds if own.predicate == p and x in own.members), None)) is None:
            return {"gone": GONE}
        cls, confidence = guess(asked := Asked(x, crowd, 0))
        content = single(run, (x, p, cls), 0) if cls == v.THING else prediction(run, (x, p, cls))
        content["values"][0]["confidence"] = confidence
        others = crowd.members[crowd.members != x]
        with self._lock:
            self._before.pop(given["item"], None)
            self._before[given["item"]] = names[1], run.terms.decode(others).to_list(), _published(run, p, others)
            self._before = dict(list(self._before.items())[-_MOST_KEPT:])
        why = f"Its answer moves {crowd.size - 1:,} more like it. The graph cannot tell: {reason(run, asked, cls, {})}."
        return content | {"gone": None, "summary": why, "stands_for": crowd.size}

    def settled(self, run: Run, given: Given) -> Content:
        """Once the model has caught up: how many others have gained or lost a prediction, or are sure now."""
        if not run.current("predicting") or given.get("item") not in self._before:
            return {"is_waiting": given.get("item") in self._before}
        p, others, before = self._before[given["item"]]
        after = _published(run, int(run.terms.encode([p])[0]), run.terms.encode(others))
        return {"settled": len({x for x, _, _ in before ^ after})}


def _published(run: Run, p: int, ids: Ints) -> set[tuple[str, str, bool]]:
    """As text, which outlasts the dictionary."""
    found = run.published.get(p, Guesses())
    found = found[np.isin(found.individuals, ids)]
    texts = run.terms.decode
    return set(zip(texts(found.individuals), texts(found.classes), (found.values >= SURE).tolist(), strict=True))
