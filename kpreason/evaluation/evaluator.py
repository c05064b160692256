"""Cross-validation of whole runs: hide, reason, predict, compare. It writes nothing."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from kpreason.compute.allocator import give_memory_back
from kpreason.compute.arrays import Mask
from kpreason.evaluation.folds import Folds
from kpreason.evaluation.metrics import HeldOut
from kpreason.evaluation.results import Evaluation, Figures, Reliability, Weight
from kpreason.model.errors import InputError
from kpreason.model.progress import progress
from kpreason.model.settings import Predicting, require
from kpreason.model.terms import abbreviate
from kpreason.predict.knowledge import Knowledge
from kpreason.predict.scoring import LEAST
from kpreason.runs.requests import Prediction, requests
from kpreason.runs.run import Run

_MOST_HIDDEN = 100_000
"""Where a run hides more, a sample of this size gives the same figures to three places."""
_MOST_UNSEEN = 2000
"""The same for the runs with hidden classes. Which classes are hidden sways their figures more than the sample does."""
_MEANINGS = {
    "^": "are the {} of the same thing",
    "link:": "are linked by {}",
    "words:": "have the same words in their {}",
    "kernel:": "are neighbours under the {} kernel",
    "pairs:": "are a pair of query {}",
    "": "have the same {}",
}


def cross_validate(
    run: Run, methods: Sequence[Predicting], folds: int, train_folds: int | None, plots: Path | None
) -> Evaluation:
    run.require_data()
    evaluator = Evaluator(run, methods, folds)
    if plots is not None:
        _prepare_plots(plots)
    evaluation, results = evaluator.run(folds - 1 if train_folds is None else train_folds)
    if plots is not None:
        evaluator.draw(evaluation, results, plots)
    return evaluator.with_unseen(evaluation)


class Evaluator:
    def __init__(self, run: Run, methods: Sequence[Predicting], folds: int) -> None:
        require(2 <= folds <= 1000, f"The number of folds must be from 2 to 1000, not {folds}.")
        self._run, self._count = run, folds
        self._closure, self._threshold = run.closure, methods[0].min_confidence
        self.requests = {
            m.method: requests(
                run,
                self._closure,
                replace(m, min_confidence=LEAST, target_precision=None, top=None),
                lenient=False,
            )[0]
            for m in methods
        }
        first = next(iter(self.requests.values()))
        self.folds = Folds.of(first.knowledge(self._closure), first.named, folds)

    def predictions(self, hidden: Mask, most: int) -> Iterator[tuple[str, Knowledge, Prediction]]:
        """What each method would publish, at any confidence, without the labels of these individuals."""
        give_memory_back()
        reasoner = self._run.reasoner
        closure = reasoner.update(self._closure, self.folds.without(hidden))
        for method, request in self.requests.items():
            yield method, *request.predict(closure, reasoner, self._run.scheduler, self.folds.sample(hidden, most))

    def with_unseen(self, evaluation: Evaluation) -> Evaluation:
        """Each third of the classes is hidden whole in turn, and with it half of the other labels."""
        results: dict[str, list[HeldOut]] = defaultdict(list)
        if not self.folds.of_classes(2, 3).any():
            return evaluation
        for part in range(3):
            hidden = self.folds.of_classes(part, 3) | self.folds.of_folds(range(part % 2, self._count, 2))
            for method, knowledge, found in self.predictions(hidden, _MOST_UNSEEN):
                results[method].append(self.folds.held_out(hidden, found.published, knowledge))
                del knowledge, found  # before the next is made
        figures = {m: replace(f, unseen=Reliability.of(results[m])) for m, f in evaluation.methods.items()}
        return replace(evaluation, methods=figures)

    def run(self, train_folds: int) -> tuple[Evaluation, dict[str, list[HeldOut]]]:
        count = self._count
        require(1 <= train_folds < count, f"With {count} folds, --train-folds must be from 1 to {count - 1}.")
        results: dict[str, list[HeldOut]] = defaultdict(list)
        weights: dict[str, dict[str, list[tuple[float, float]]]] = defaultdict(lambda: defaultdict(list))
        with progress("Evaluating", "runs", count * len(self.requests)) as advance:
            for fold in range(count):
                hidden = self.folds.of_folds((fold + later) % count for later in range(count - train_folds))
                for method, knowledge, found in self.predictions(hidden, _MOST_HIDDEN):
                    results[method].append(self.folds.held_out(self.folds.of_folds([fold]), found.published, knowledge))
                    for name, weighed in found.models[0].relations.items() if found.models else ():
                        weights[method][name].append(weighed)
                    del knowledge, found  # before the next is made
                    advance(1)
        if not any(len(fold.hits) for folds in results.values() for fold in folds):
            raise InputError(
                "Every hidden type can still be deduced, so there is nothing to evaluate. Name classes with --class."
            )
        run, taxonomy = self._run, self.folds.knowledge.taxonomy
        names = [run.show(c).strip("<>") for c in taxonomy.classes[self.folds.classes].tolist()]
        figures = {
            m: Figures.of(folds, names, self._threshold, self._in_words(weights[m])) for m, folds in results.items()
        }
        return Evaluation(count, train_folds, int(self.folds.is_scored.sum()), figures), results

    def _in_words(self, by_name: dict[str, list[tuple[float, float]]]) -> list[Weight]:
        found = []
        for name, values in by_name.items():
            way = next(way for way in _MEANINGS if name.startswith(way))
            short = abbreviate(name.removeprefix(way), self._run.prefixes)
            weight, share = np.sum(values, axis=0) / self._count
            found.append(
                Weight(way + short, _MEANINGS[way].format(short), round(float(weight), 5), round(float(share), 4))
            )
        return sorted(found, key=lambda weight: (-weight.share, weight.relation))

    def draw(self, evaluation: Evaluation, results: dict[str, list[HeldOut]], folder: Path) -> None:
        from kpreason.evaluation import plots

        plots.precision_recall_curves(results, folder / "precision-recall.png")
        plots.reliability_curves(results, folder / "reliability.png")
        sizes = sorted({evaluation.train_folds, *np.linspace(1, self._count - 1, 5).astype(int).tolist()})
        curve = [evaluation if size == evaluation.train_folds else self.run(size)[0] for size in sizes]
        plots.learning_curves(curve, folder / "learning-curve.png")

        # Half of the labels are hidden, so that there is something to propagate even in a fully typed graph.
        method, _, found = next(self.predictions(self.folds.of_folds(range(self._count // 2)), _MOST_HIDDEN))
        for model in found.models[:1]:
            names = self._run.names.short(model.classes[: len(model.shares)])
            plots.neighbourhood(model, names, method, folder / "neighbourhood.png")


def _prepare_plots(folder: Path) -> None:
    """Fail before the work rather than after it."""
    if not (find_spec("matplotlib") and find_spec("networkx")):
        raise InputError('Plots need the extra [plot], as in: pip install ".[plot]"')
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder} for the plots: {error.strerror}.") from None
