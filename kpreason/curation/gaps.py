"""The crowds that get no class."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kpreason.compute.arrays import NONE, Ints, concat, distinct
from kpreason.compute.matrices import column_counts
from kpreason.features.views import Views
from kpreason.labels.examples import shuffled
from kpreason.labels.questions import OVERLAP
from kpreason.model import vocabulary as v
from kpreason.predict.crowds import LEAST_CROWD
from kpreason.predict.guesses import Guesses
from kpreason.runs.run import Run
from kpreason.runs.traits import Traits, of_kinds, phrases

_MOST_COMPARED = 300
"""Of a crowd, and of the typed individuals: enough to tell a common fact from a rare one."""
_KINDS = ("type", "has", "linked type", "word", "name", "value")
_MOST_TRAITS = 4
_SHORT_WORD = 3
"""Letters. A word of running text that is no longer says nothing, unless no typed individual has it."""


@dataclass(frozen=True)
class Gap:
    parent: str
    members: Sequence[str]
    evidence: Sequence[str]
    """What nearly all the members have, and the typed individuals beside them do not."""
    property: str = v.RDF + "type"


def find_gaps(run: Run) -> list[Gap]:
    """The largest first. Look-alikes make a gap before those who only share a doubt."""
    run.require_model()
    found, taken, value = list[Gap](), set[tuple[int, int]](), run.terms.value
    for crowd in sorted(
        (own for own in run.crowds if own.sort not in ("guess", "rest")), key=lambda own: own.sort == "doubt"
    ):
        p, members = crowd.predicate, crowd.members[crowd.stakes > 0.5]
        members = run.terms.ordered(
            members[[(p, x) not in taken for x in members.tolist()]] if len(members) else members
        )
        if len(members) >= LEAST_CROWD and (evidence := shared_facts(run, p, members)):
            taken |= {(p, x) for x in members.tolist()}
            found.append(Gap(value(_parent(run, p, members)), run.terms.values(members).to_list(), evidence, value(p)))
    return sorted(found, key=lambda gap: (-len(gap.members), gap.parent, gap.members, gap.property))


def _parent(run: Run, p: int, members: Ints) -> int:
    """The narrowest class that nearly all have, or are predicted to have."""
    taxonomy, published = run.knowledge[p].taxonomy, run.published.get(p, Guesses())
    guessed = published.classes[(published.values >= 0.5) & np.isin(published.individuals, members)]
    classes, counts = np.unique(concat([taxonomy.types.follow(members)[1], guessed]), return_counts=True)
    numbers = np.sort(taxonomy.number[classes[counts >= (1 - OVERLAP) * len(members)]])
    return int(taxonomy.classes[numbers[taxonomy.sizes[numbers].argmin()]]) if len(numbers) else v.THING


def shared_facts(run: Run, p: int, members: Ints) -> list[str]:
    knowledge, terms = run.knowledge[p], run.terms
    typed = np.setdiff1d(concat([own.individuals[own.is_example] for own in run.models(p)[:1]]), members)
    members, typed = (ids[shuffled(ids, terms)[:_MOST_COMPARED]] for ids in (members, distinct(typed)))
    views = Views(knowledge.links.hiding(NONE, knowledge.taxonomy.classes).around(concat([members, typed])))
    traits = Traits.of(views, of_kinds(views, _KINDS))
    shares = column_counts(traits.has[: len(members)]) / len(members)
    usual = column_counts(traits.has[len(members) :]) / max(len(typed), 1)
    lengths = concat([view.values.str.len_chars().to_numpy().astype(np.int64) for view in traits.views])
    is_cased = np.concatenate([view.values.str.contains(r"^\p{Ll}").to_numpy() for view in traits.views])
    is_small = traits.are("word") & is_cased & (lengths <= _SHORT_WORD) & ((usual > 0) | (lengths == 1))
    telling = np.flatnonzero((shares >= 1 - OVERLAP) & (usual <= OVERLAP) & ~is_small)
    telling = telling[np.argsort((usual - shares)[telling].round(2), kind="stable")][:_MOST_TRAITS]
    return phrases(run, [traits[trait] for trait in telling.tolist()])
