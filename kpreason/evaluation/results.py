"""The figures of an evaluation, as values, as JSON and as text."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from textwrap import indent
from typing import Any

import numpy as np

from kpreason.compute.arrays import Floats, Mask
from kpreason.evaluation.metrics import HeldOut, average_precision, calibration_error, f1
from kpreason.model.tables import Shown, count, table

THRESHOLDS = (0.5, 0.7, 0.8, 0.9, 0.95)
RANKS = (1, 3, 5)
_MOST_CLASSES, _MOST_RELATIONS = 25, 8


@dataclass(frozen=True)
class AtThreshold:
    threshold: float
    precision: float | None
    coverage: float
    """The share of the hidden types that are predicted."""
    predictions: int


@dataclass(frozen=True)
class AtRank:
    """Of each individual's `k` best most specific predictions."""

    k: int
    precision: float | None
    """The share that are true. An individual with fewer predictions counts with those that it has."""
    recall: float
    """The share of an individual's most specific true classes that are among them, on average."""

    @staticmethod
    def of(folds: Sequence[HeldOut], k: int) -> AtRank:
        given, right, found = (np.concatenate(parts) for parts in zip(*(fold.first(k) for fold in folds), strict=True))
        wanted = np.concatenate([(fold.specific & fold.judged).sum(axis=1) for fold in folds])
        recall = (found / wanted.clip(1)).sum() / max(np.count_nonzero(wanted), 1)
        return AtRank(k, round(float(right.sum() / given.sum()), 4) if given.any() else None, round(float(recall), 4))


@dataclass(frozen=True)
class ClassFigures:
    examples: int
    f1: float
    f1_sd: float
    auc_pr: float
    auc_pr_sd: float
    accuracy: float
    """Of telling members from non-members at the threshold."""
    calibration_error: float
    thresholds: Sequence[AtThreshold]


@dataclass(frozen=True)
class Weight:
    relation: str
    """As `--weight` names it."""
    meaning: str
    weight: float
    share: float
    """Of the similarity between typed individuals."""


@dataclass(frozen=True)
class Reliability:
    calibration_error: float
    thresholds: Sequence[AtThreshold]

    @staticmethod
    def of(folds: Sequence[HeldOut]) -> Reliability:
        confidence, right = (np.concatenate(parts) for parts in zip(*(fold.best for fold in folds), strict=True))
        scores, truth, below, specific = (
            np.concatenate([getattr(fold, part)[fold.judged] for fold in folds])
            for part in ("scores", "truth", "below", "specific")
        )
        return Reliability(
            round(calibration_error(confidence, right), 4), _by_threshold(scores, truth, below, specific)
        )


@dataclass(frozen=True)
class Figures:
    """F1 and AUC-PR are means over classes, then over folds. `_sd` is the standard deviation over folds."""

    auc_pr: float
    auc_pr_sd: float
    f1: float
    f1_sd: float
    accuracy: float
    accuracy_sd: float
    calibration_error: float
    thresholds: Sequence[AtThreshold]
    """Of the most specific predictions."""
    classes: Mapping[str, ClassFigures]
    relations: Sequence[Weight]
    ranks: Sequence[AtRank]
    unseen: Reliability | None = None
    """With a third of the classes hidden whole, as in a graph whose known classes do not cover everything."""

    @staticmethod
    def of(folds: Sequence[HeldOut], names: Sequence[str], threshold: float, relations: Sequence[Weight]) -> Figures:
        measures = np.full((2, len(folds), len(names)), np.nan)
        for number, fold in enumerate(folds):
            for c in np.flatnonzero((fold.truth & fold.judged).any(axis=0)).tolist():
                scores, truth = fold.scores[fold.judged[:, c], c], fold.truth[fold.judged[:, c], c]
                measures[:, number, c] = average_precision(scores, truth), f1(scores >= threshold, truth)
        scores, truth, judged = (
            np.vstack([getattr(fold, part) for fold in folds]) for part in ("scores", "truth", "judged")
        )
        classes = {}
        for c in np.flatnonzero((truth & judged).any(axis=0)).tolist():
            own, true = scores[judged[:, c], c], truth[judged[:, c], c]
            classes[names[c]] = ClassFigures(
                int(true.sum()),
                *_spread(measures[1, :, c]),
                *_spread(measures[0, :, c]),
                round(float(((own >= threshold) == true).mean()), 4),
                round(calibration_error(own, true), 4),
                _by_threshold(own, true, 0 * own, true),
            )
        by_fold = np.nanmean(measures[:, ~np.isnan(measures[0]).all(axis=1)], axis=2)
        accuracies = np.array([fold.hits.mean() for fold in folds if len(fold.hits)])
        overall, ranks = Reliability.of(folds), [AtRank.of(folds, k) for k in RANKS]
        spreads = (*_spread(by_fold[0]), *_spread(by_fold[1]), *_spread(accuracies))
        return Figures(*spreads, overall.calibration_error, overall.thresholds, classes, relations, ranks)

    def details(self, folds: int) -> Iterator[str]:
        rows = [
            (f"{t.threshold:g}", _number(t.precision), f"{t.coverage:.3f}", f"{t.predictions:,}")
            for t in self.thresholds
        ]
        if self.unseen is None:
            yield table(("confidence ≥", "precision", "coverage", "predictions"), rows)
        else:
            both = [(*row, _number(t.precision)) for row, t in zip(rows, self.unseen.thresholds, strict=True)]
            yield table(("confidence ≥", "precision", "coverage", "predictions", "precision with classes hidden"), both)
        yield table(
            ("best", "precision", "recall"), [(str(r.k), _number(r.precision), f"{r.recall:.3f}") for r in self.ranks]
        )
        largest = sorted(self.classes.items(), key=lambda item: -item[1].examples)[:_MOST_CLASSES]
        by_class = [
            (
                name,
                f"{c.examples:,}",
                _mean(c.f1, c.f1_sd, folds),
                _mean(c.auc_pr, c.auc_pr_sd, folds),
                _number(c.thresholds[0].precision),
                f"{c.thresholds[0].coverage:.3f}",
            )
            for name, c in largest
        ]
        more = (
            f"\nand {len(self.classes) - len(largest)} more classes in --format json"
            if len(self.classes) > len(largest)
            else ""
        )
        yield table(("class", "examples", "F1", "AUC-PR", "precision at 0.5", "coverage"), by_class) + more
        if self.relations:
            weights = [
                (w.meaning, f"{w.share:.0%}", f"{w.relation}={w.weight:.3g}") for w in self.relations[:_MOST_RELATIONS]
            ]
            yield table(("individuals are alike when they", "share", "weight"), weights)


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


def _mean(mean: float, sd: float, folds: int) -> str:
    return f"{mean:.3f} ± {sd:.3f}" if folds else f"{mean:.3f}"


def _spread(values: Floats) -> tuple[float, float]:
    return round(float(np.nanmean(values)), 4), round(float(np.nanstd(values)), 4)


def _by_threshold(scores: Floats, truth: Mask, below: Floats, specific: Mask) -> list[AtThreshold]:
    found = []
    for threshold in THRESHOLDS:
        right = truth[(scores >= threshold) & (below < threshold)]
        precision = round(float(right.mean()), 4) if len(right) else None
        found.append(
            AtThreshold(
                threshold,
                precision,
                round(float((specific & (scores >= threshold)).sum() / max(specific.sum(), 1)), 4),
                len(right),
            )
        )
    return found


@dataclass(frozen=True)
class Evaluation(Shown):
    folds: int
    """0 for an evaluation against given answers."""
    train_folds: int
    individuals: int
    methods: Mapping[str, Figures]

    def __getitem__(self, method: str) -> Figures:
        return self.methods[method]

    def as_json(self) -> dict[str, Any]:
        return {method: asdict(figures) for method, figures in self.methods.items()}

    def __str__(self) -> str:
        rows = [
            (
                method,
                _mean(f.f1, f.f1_sd, self.folds),
                _mean(f.auc_pr, f.auc_pr_sd, self.folds),
                _mean(f.accuracy, f.accuracy_sd, self.folds),
                f"{f.calibration_error:.3f}",
            )
            for method, f in self.methods.items()
        ]
        parts = [
            f"{self.individuals:,} typed individuals in {self.folds} folds, "
            f"each predicted from {self.train_folds} others."
            if self.folds
            else f"What is published, against the answers for {count(self.individuals, 'individual')}.",
            table(("method", "F1", "AUC-PR", "accuracy", "calibration error"), rows),
        ]
        for method, figures in self.methods.items():
            parts += [f"{method}:\n" + "\n\n".join(indent(part, "  ") for part in figures.details(self.folds))]
        return "\n\n".join(parts)
