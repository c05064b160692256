"""What is published, against the user's own answers."""

from pathlib import Path

import numpy as np

from kpreason.compute.arrays import concat, distinct
from kpreason.compute.matrices import highest, row_blocks
from kpreason.curation.marks import read_verdicts
from kpreason.evaluation.metrics import HeldOut
from kpreason.evaluation.results import Evaluation, Figures
from kpreason.labels.hierarchies import pairs_of
from kpreason.labels.questions import most_specific
from kpreason.labels.taxonomy import Taxonomy
from kpreason.model.errors import InputError
from kpreason.model.facts import Facts, Relation
from kpreason.model.tables import some
from kpreason.model.terms import Kind
from kpreason.predict.guesses import Guesses
from kpreason.runs.run import Run
from kpreason.store.formats.parsing import parse_file

_SHEETS = (".csv", ".tsv", ".txt")


def against_gold(run: Run, path: Path) -> Evaluation:
    """RDF gives all the classes of each individual in it. A sheet says only what its marked rows do."""
    if "predicting" not in run.meta.records:
        raise InputError("Nothing has been predicted yet; run: kpreason materialize")
    true, false = _of_sheet(run, path) if path.suffix.lower() in _SHEETS else (_of_rdf(run, path), None)
    true, terms, same = run.closure.aliases.canonical(true, run.terms), run.terms, run.closure.aliases.representative
    for target in run.targets:
        answers = pairs_of(true, terms, target.predicate, run.closure.facts)
        answers = Relation(answers.pairs[np.isin(terms.kinds[answers.columns[1]], (Kind.IRI, Kind.LITERAL))])
        if len(answers):
            break
    else:
        raise InputError(f"{path} has no true answer about {some([run.show(own.predicate) for own in run.targets])}.")
    guesses = run.published.get(target.predicate, Guesses())
    guesses = Guesses.of(same(guesses.individuals), same(guesses.classes), guesses.values)
    denied = Relation.of(*map(same, (false or Facts())[target.predicate].columns))
    taxonomy = Taxonomy.of(run.closure, target, concat([answers.columns[1], denied.columns[1], guesses.classes]))
    answers |= answers.then(Relation(taxonomy.supers.pairs[:0]) if target.is_placing else taxonomy.supers)
    individuals = distinct(concat([answers.columns[0], denied.columns[0]]))
    used = concat([answers.columns[1], denied.columns[1], guesses.classes[np.isin(guesses.individuals, individuals)]])
    numbers = distinct(taxonomy.number[used][taxonomy.number[used] >= 0])
    parts = []
    for ids in (individuals[rows] for rows in row_blocks(len(individuals), len(numbers))):
        truth, below = taxonomy.as_matrix(answers, ids), taxonomy.strictly_above * target.is_typing
        is_open = (most_specific(truth, below) @ below.T)[:, numbers]
        if false is not None:
            is_open = highest(taxonomy.as_matrix(denied, ids)[:, numbers].toarray() == 0, len(numbers))
        parts.append(HeldOut.of(taxonomy, ids, taxonomy.classes[numbers], guesses, truth[:, numbers], is_open))
    whole = HeldOut(*map(np.vstack, zip(*(vars(part).values() for part in parts), strict=True)))
    if not len(whole.hits):
        raise InputError(f"The store already knows every answer in {path}, so nothing is predicted about them.")
    names = [run.show(c).strip("<>") for c in taxonomy.classes[numbers].tolist()]
    figures = Figures.of([whole], names, run.predicting.min_confidence, [])
    return Evaluation(0, 0, len(individuals), {run.predicting.method: figures})


def _of_rdf(run: Run, path: Path) -> Facts:
    table = parse_file(path, is_loading=False).table
    return Facts.of(*(run.terms.encode(table.texts)[column] for column in table.columns[:3]))


def _of_sheet(run: Run, path: Path) -> tuple[Facts, Facts]:
    rows, usual = read_verdicts(path, None), run.terms[run.targets[0].predicate]
    ids = run.terms.encode(run.expand(name or usual) for row, _ in rows for name in row).reshape(-1, 3)
    is_true = np.array([mark for _, mark in rows], np.bool_)
    return Facts.of(*ids[is_true].T), Facts.of(*ids[~is_true].T)
