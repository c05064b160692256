"""P(class | covered): one choice among exclusive classes, or a choice of yes or no for each overlapping class."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kpreason.learn.choice import Cases, Choice
from kpreason.learn.lesson import Lesson, Scores
from kpreason.model import constants as c
from kpreason.model.arrays import Floats, Ints, Mask
from kpreason.model.matrices import Matrix, Products, row_sums, scale_rows, unit_rows


@dataclass(frozen=True)
class Chances:
    """Arrays are rows × places: each row has a shortlist of classes."""

    classes: Ints
    values: Floats
    """From the evidence alone: a held-out example's own label has no part in them."""
    known: Mask
    rate: float
    """Of wrong labels or, among overlapping classes, of missing ones."""
    loss: float
    skill: float
    given_others: Floats
    """Among overlapping classes: with the row's other classes as evidence too."""
    strength: float
    """The log-odds that one unit of the model's score is worth."""
    by_names: Floats
    """The log-odds that come from likeness to the class's name."""

    @property
    def is_proven(self) -> bool:
        """Whether the scores more likely than not tell something."""
        return self.skill >= c.PROVEN

    @property
    def best(self) -> Ints:
        return np.asarray(np.take_along_axis(self.classes, self.values.argmax(axis=1)[:, None], 1)[:, 0])


def shortlist(values: Floats, length: int) -> Ints:
    """The columns of each row's highest values, the highest first."""
    if values.shape[1] > length:
        best = np.sort(np.argpartition(values, -length, axis=1)[:, -length:], axis=1)
    else:
        best = np.broadcast_to(np.arange(values.shape[1]), values.shape)
    return np.take_along_axis(best, np.argsort(-np.take_along_axis(values, best, 1), axis=1, kind="stable"), 1)


def held(labels: Matrix, classes: Ints) -> Mask:
    if not labels.nnz:
        return np.zeros(classes.shape, np.bool_)
    rows = np.repeat(np.arange(len(classes)), classes.shape[1])
    return np.asarray(labels[rows, classes.ravel()]).reshape(classes.shape) > 0


def _channels(scores: Scores, names: Sequence[Floats], lesson: Lesson, length: int) -> tuple[Ints, list[Floats], float]:
    """The shortlists, their scores in standard units, and the unit of the model's own score.

    A least-squares score is duller for a small class than for a large one, so it comes in each class's own units too.
    """
    sample = scores.values[scores.is_held_out]
    unit = max(float(np.sqrt(sample.var(axis=0).sum())), 1e-3) / 2
    deviations = sample.std(axis=0) + unit / np.sqrt(len(sample)) + 1e-6
    relative = (np.sqrt(deviations.mean() / deviations) / unit).astype(np.float32)
    middle = sample.mean(axis=0)
    classes = shortlist(scores.values * relative + sum(names), length)
    own = np.take_along_axis(scores.values, classes, 1)
    channels = [(own - middle.mean()) / np.float32(unit), (own - middle[classes]) * relative[classes]]
    return classes, [*channels, *(c.NAME_UNIT * np.take_along_axis(x, classes, 1) for x in names)], unit


def among_exclusive(scores: Scores, names: Sequence[Floats], lesson: Lesson) -> Chances:
    """Each of `names` is rows × classes: a likeness. The last place of a cut shortlist stands for the rest."""
    classes, channels, unit = _channels(scores, names, lesson, c.SHORTLIST + 1)
    known, is_rest = held(lesson.labels, classes), np.zeros(classes.shape, np.float32)
    chosen, is_none = known.copy(), np.zeros(classes.shape, np.bool_)
    if lesson.denied is not None:  # a rejection leaves every other option open
        is_none = classes == lesson.classes - 1
        chosen |= lesson.is_rejected[:, None] & ~held(lesson.denied, classes)
    if classes.shape[1] < lesson.classes:
        is_rest[:, -1], chosen[:, -1] = 1, chosen[:, -1] | ~known[:, :-1].any(axis=1)
    listed = lesson.shares[classes] * (1 - is_rest)
    shares = listed + is_rest * (1 - listed.sum(axis=1, keepdims=True)).clip(1e-6)
    inputs = np.stack([x.T for x in (*channels, np.log(shares), is_rest, is_none * (1 - is_rest))])
    rows = np.flatnonzero(scores.is_held_out)
    noise = (chosen * shares)[rows].sum(axis=1)
    cases = Cases(inputs[..., rows], chosen[rows].T, noise, lesson.counts[rows], scores.optimism)
    expected = np.array([1, 1, *[c.NAME_PRIOR] * len(names)])
    choice = Choice.fit(cases, expected, np.array([0.5, -2.0, 0.0]), np.array([0.5, 3.0, 3.0]), c.NOISE_PRIOR)
    values = choice(inputs).T * (1 - is_rest)
    return Chances(
        classes, values, known, choice.rate, choice.loss, choice.skill, values, *_parts(choice, channels, unit)
    )


def among_overlapping(scores: Scores, names: Sequence[Floats], lesson: Lesson, denied: Matrix) -> Chances:
    """`denied` is rows × classes: where a label is known not to be missing."""
    classes, channels, unit = _channels(scores, names, lesson, 2 * c.SHORTLIST)
    known, rows = held(lesson.labels, classes), np.flatnonzero(scores.is_held_out)
    lead = channels[0] - channels[0].max(axis=1, keepdims=True)
    shares = (lesson.sizes + 0.5) / (len(lesson.examples) + 1)
    odds = np.log(shares / (1 - shares)).astype(np.float32)
    said, may_be_missing = known[rows].ravel(), (~known & ~held(denied, classes))[rows].ravel() * 1.0

    def options(inputs: Floats) -> Floats:
        flat = inputs.reshape(len(inputs), -1)
        return np.stack([flat, np.zeros_like(flat)], axis=1)

    def fitted(*others: Floats) -> tuple[Choice, Floats]:
        yes = np.stack([*channels, lead, *others, odds[classes], np.ones_like(lead)])
        cases = Cases(
            options(yes[:, rows]), np.stack([said, ~said]), may_be_missing, np.ones(len(said)), scores.optimism
        )
        expected = np.array([1, 1, *[c.NAME_PRIOR] * (len(yes) - 4)])
        rarity = c.NOISE_PRIOR if lesson.classes > 1 else 1
        choice = Choice.fit(cases, expected, np.array([0.5, 0.0]), np.array([0.5, 3.0]), rarity)
        return choice, choice(options(yes))[0].reshape(classes.shape)

    choice, values = fitted()
    second, given_others = choice, values
    if lesson.classes > 1:
        second, given_others = fitted(_company(scores.expansion.features, lesson, classes))
    skill = max(choice.skill, second.skill)
    return Chances(
        classes, values, known, choice.rate, choice.loss, skill, given_others, *_parts(choice, channels, unit)
    )


def _company(features: Matrix, lesson: Lesson, classes: Ints) -> Floats:
    """For each example and listed class: its share among the look-alikes that have the example's other classes."""
    examples, found = lesson.examples, np.zeros(classes.shape, np.float32)
    voters = examples[:: len(examples) // (c.EXACT_UP_TO + 1) + 1]
    features, votes = unit_rows(features), lesson.labels[voters]
    products, says = Products(features[voters]), scale_rows(votes, row_sums(votes).clip(1) ** -0.5)
    for rows in np.array_split(examples, len(examples) * len(voters) // c.CELLS + 1):
        alike = (products(features[rows]).clip(0) + 1e-3) * (rows[:, None] != voters)
        alike = (alike / alike.max(axis=1, keepdims=True).clip(1e-3)) ** c.NEARNESS
        shared, known = (lesson.labels[rows] @ says.T).toarray(), lesson.labels[rows].toarray()
        # Votes weigh the square of what is shared, less the part of the very class that is voted on.
        weights, own = alike * shared**2, (2 * (alike * shared) @ says - alike @ says.power(2)) * known
        shares = (weights @ votes - own) / (weights.sum(axis=1, keepdims=True) - own + c.LONE_VOTE)
        is_alone = known.sum(axis=1, keepdims=True) == known
        shares = np.where(is_alone, alike @ votes / (alike.sum(axis=1, keepdims=True) + c.LONE_VOTE), shares)
        found[rows] = np.take_along_axis(shares, classes[rows], 1)
    return found * np.float32(c.NAME_UNIT)


def _parts(choice: Choice, channels: list[Floats], unit: float) -> tuple[float, Floats]:
    by_names = sum((w * x for w, x in zip(choice.weights[2:], channels[2:], strict=False)), 0 * channels[0])
    return float(choice.weights[:2].sum()) / unit, by_names
