"""What stands beside a blank cell: the best guess, its confidence, and a reason."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from kpreason.compute.arrays import Ints, distinct, ints
from kpreason.explain.clues import main_evidence
from kpreason.model.facts import Relation
from kpreason.model.tables import count
from kpreason.predict.guesses import Guesses
from kpreason.runs.run import Run

_LIKELY = 0.5


def best_guesses(
    run: Run, p: int, ids: Ints, spellings: Mapping[int, str], separator: str
) -> Iterator[tuple[str | None, float | None, str]]:
    """Where cells hold several values, a guess has all that are likely, and the confidence of the least sure."""
    run, guesses = replace(run, naming=run.names.of_text), run.published.get(p, Guesses())
    rows, classes = Relation(guesses.pairs).follow(ids)
    values, used = guesses.value_of(ids[rows], classes), distinct(classes)
    names = {cls: spellings.get(cls, name) for cls, name in zip(used.tolist(), run.names.short(used), strict=True)}
    ranked: list[list[tuple[float, str, int]]] = [[] for _ in ids]
    for row, value, cls in zip(rows.tolist(), values.tolist(), classes.tolist(), strict=True):
        ranked[row].append((-value, names[cls], cls))
    ranked = list(map(sorted, ranked))
    best = ints([own[0][2] for own in ranked if own])
    evidence = iter(main_evidence(run, np.column_stack([ids[list(map(bool, ranked))], np.full(len(best), p), best])))
    sizes = np.bincount(run.dataset.asserted[p].columns[1], minlength=len(run.terms))
    for own in ranked:
        if not own:
            yield None, None, "nothing in this row is like the rows that have a value, or like a value's name"
            continue
        taken = max(sum(-value >= _LIKELY for value, _, _ in own) * bool(separator), 1)
        _, name, cls = own[0]
        alike = f"no cell stands out; as a whole it is most like the {count(sizes[cls], 'row')} with {name}"
        reason = next(evidence) or (alike if sizes[cls] else f"no row has {name}, so only its name speaks for it")
        rival = "".join(
            f"; next is {other} ({-value:g})" for value, other, _ in own[taken : taken + 1] if -value >= 0.1
        )
        yield separator.join(name for _, name, _ in own[:taken]), -own[taken - 1][0], reason.replace("…", "...") + rival
