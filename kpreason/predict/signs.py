"""Signs: what the calibrator is told of a guess. None names a class, a feature or a graph."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from kpreason.experts.table import BY_NAME
from kpreason.learn.pool import Pool, Ranking, Scores, class_shift, log_odds
from kpreason.model.arrays import NONE, Floats, Ints, Mask, concat
from kpreason.model.constants import CROWD, FEW, LEAST, SHORTLIST
from kpreason.model.matrices import Matrix, entries, highest_entries, matrix, row_blocks, values_at
from kpreason.predict.likeness import MEASURES

COMPARED = ("odds alone", "score", "profile", *MEASURES)
"""These are set against what the class's examples have, and what its other candidates have."""
_LEVELS = (np.arange(SHORTLIST) + 0.5) / SHORTLIST
_TIE = 1e-3
IsOpen = Callable[[Ints, Ints], Mask]


@dataclass(frozen=True)
class Signs:
    rows: Ints
    columns: Ints
    values: Mapping[str, Floats | float]
    """By name: one for each pair, or one for all. A sign that is not here is 0."""

    def __getitem__(self, kept: Mask | slice) -> Signs:
        values = {name: own[kept] if isinstance(own, np.ndarray) else own for name, own in self.values.items()}
        return Signs(self.rows[kept], self.columns[kept], values)

    def __or__(self, more: Mapping[str, Floats | float]) -> Signs:
        return Signs(self.rows, self.columns, {**self.values, **more})

    def get(self, name: str) -> Floats:
        return self.table([name])[:, 0]

    def table(self, names: Sequence[str]) -> Floats:
        """Pairs × names."""
        table = np.empty((len(names), len(self.rows)), np.float32)
        for row, name in zip(table, names, strict=True):
            row[:] = self.values.get(name, 0)
        return table.T


def damped(values: Floats) -> Floats:
    """Small values as they are, and great ones as their logarithm: vast odds are hardly surer than great ones."""
    return np.asarray(4 * np.arcsinh(values / 4))


@dataclass(frozen=True)
class Hearing:
    """Some rows, and all that is said of them. Unless named otherwise, arrays are rows × the places of `ranking`."""

    scores: Scores
    pool: Pool
    ranking: Ranking
    is_open: Mask
    by_names: Matrix
    """rows × classes: the probabilities by names alone, of the open classes."""
    measures: Floats
    """MEASURES × rows."""

    @staticmethod
    def of(scores: Scores, pool: Pool, by_names: Pool | None, measures: Floats, is_open: IsOpen) -> Hearing:
        def ranked(own: Pool) -> tuple[Ranking, Mask]:
            ranking = own.rank(scores)
            rows, places = np.nonzero(found := ranking.classes >= 0)
            found[rows, places] = is_open(rows, ranking.classes[rows, places])
            return ranking, found

        named = matrix(NONE, NONE, (measures.shape[1], len(pool.terms)))
        if by_names is not None:
            ranking, found = ranked(by_names)
            named = ranking.as_matrix(ranking.shares(found) * (ranking.scores > 0), len(pool.terms))
        return Hearing(scores, pool, *ranked(pool), named, measures)

    def __getitem__(self, rows: Ints) -> Hearing:
        scores, measures = {name: own[rows] for name, own in self.scores.items()}, self.measures[:, rows]
        return Hearing(scores, self.pool, self.ranking[rows], self.is_open[rows], self.by_names[rows], measures)

    @cached_property
    def shares(self) -> Floats:
        return self.ranking.shares(self.is_open)

    def favourites(self, offsets: Floats | None = None) -> Ints:
        """Each row's likeliest open class."""
        best = self.ranking.shares(self.is_open, offsets).argmax(axis=1)
        return np.asarray(self.ranking.classes[np.arange(len(best)), best].clip(0))

    def on_pairs(self, values: Floats, rows: Ints, columns: Ints, default: float = 0.0) -> Floats:
        """From places to classes."""
        is_here = self.ranking.classes[rows] == columns[:, None]
        return np.where(is_here.any(axis=1), values[rows, is_here.argmax(axis=1)], np.float32(default))

    @cached_property
    def odds_alone(self) -> Floats:
        """Whatever else is known of the row."""
        return self.pool.odds(self.ranking, self.ranking.shares())

    def compared(self, rows: Ints, columns: Ints) -> Floats:
        """COMPARED × pairs."""
        odds = self.on_pairs(self.odds_alone, rows, columns, 2 * np.log(LEAST))
        score = self.on_pairs(self.ranking.scores, rows, columns) / (sum(self.pool.weights.values()) + 1)
        # Where a --method is to choose one class alone, the profiles only say how like any class the row is.
        is_alone = "profiles" not in self.pool.weights and self.pool.line is None
        profiled = self.scores["profiles"].argmax(axis=1)[rows] if is_alone else columns
        return np.vstack([odds, score, self.said("profiles", rows, profiled), self.measures[:, rows]])

    def said(self, expert: str, rows: Ints, columns: Ints) -> Floats:
        if expert not in self.scores:
            return np.zeros(len(rows), np.float32)
        is_inside = columns < self.scores[expert].shape[1]
        return values_at(self.scores[expert], rows, columns * is_inside) * is_inside

    @cached_property
    def agreement(self) -> Matrix:
        """rows × classes: the share of the experts' weight that puts the class first."""
        firsts = {name: entries(highest_entries(self.scores[name], 1)) for name in self.pool.weights}
        votes = [np.full(len(rows), self.pool.weights[name] + 1 / FEW) for name, (rows, _) in firsts.items()]
        rows, columns = (concat([own[side] for own in firsts.values()]) for side in (0, 1))
        total = sum(self.pool.weights.values()) + len(firsts) / FEW
        return matrix(rows, columns, self.by_names.shape, np.concatenate(votes) / total)


@dataclass(frozen=True)
class Norms:
    """What is usual in one graph: for each class's examples, for its candidates, and overall."""

    sizes: Ints
    examples: Floats
    """COMPARED × classes × quantiles. One last class stands for all that have no example."""
    crowds: Floats
    """The same of the candidates whose favourite the class is."""
    shift: Floats
    by_class: Mapping[str, Floats]
    overall: Mapping[str, float]

    @staticmethod
    def of(
        hearing: Hearing, labels: Matrix, counts: Floats, is_candidate: Mask, sizes: Ints, about: Mapping[str, float]
    ) -> Norms:
        """`counts` is how many examples each row stands for."""
        width, last, (rows, classes) = len(sizes), int(np.count_nonzero(sizes)), entries(labels)
        examples = _quantiles(hearing.compared(rows, classes), classes, last + 1)
        asked = np.flatnonzero(is_candidate & hearing.is_open.any(axis=1))
        # Those with a property that no example has are of another kind, or from another source. They count for little.
        kin = np.where(hearing.measures[MEASURES.index("known properties"), asked] == 1, 1, LEAST)
        weights = np.bincount(asked, kin, len(counts)).astype(np.float64)
        shift, gain = class_shift(hearing.ranking, hearing.is_open, counts, weights, width)
        said, favourites = hearing.favourites(), hearing.favourites(shift / 2)[asked]
        compared, slots = hearing.compared(asked, favourites), np.minimum(favourites, last)
        ranks, crowd = _ranks(compared, examples, slots), np.bincount(favourites, kin, width)
        right = np.bincount(said, counts * values_at(labels, np.arange(len(counts)), said), width)
        chosen, members = np.bincount(said, counts, width), np.bincount(classes, counts[rows], width)
        by_class = {
            "class: examples": np.log1p(sizes),
            "class: share": np.log((members + 0.5) / (members.sum() + 0.5) * last),
            "class: precision": (right + 0.5) / (chosen + 1),
            "class: recall": (right + 0.5) / (members + 1),
            "class: candidates": np.log1p(crowd),
            "class: surplus": np.log((crowd + 1) / (chosen * kin.sum() / chosen.sum() + 1)),
            "class: shift": shift,
        }
        sure, is_named = hearing.shares.max(axis=1), hearing.by_names[rows].argmax(axis=1) == classes
        overall = {
            "graph: kin": (kin.sum() + 1) / (len(kin) + 1),
            "graph: accuracy": (right.sum() + 0.5) / (counts.sum() + 1),
            "graph: drop in certainty": np.average(sure, weights=counts) - (sure[asked] @ kin + 1) / (kin.sum() + 1),
            "graph: accuracy by names": np.average(is_named, weights=1 / np.bincount(classes)[classes]),
            "graph: wrong labels": hearing.pool.noise,
            "graph: shift": abs(shift) @ members / members.sum(),
            "graph: gain of the shift": np.arcsinh(gain / last),
            "graph: imbalance": np.std(np.log(members[:last] + 1)),
            **about,
        }
        witnesses = 1 / (1 / len(rows) + 1 / (kin.sum() + 1))
        for name, own in zip(COMPARED, ranks, strict=True):
            by_class[f"class: rank of {name}"] = (np.bincount(favourites, own * kin, width) + 0.5) / (crowd + 1)
            overall[f"graph: rank of {name}"] = mean = (own @ kin + 0.5) / (kin.sum() + 1)
            overall[f"graph: surprise at {name}"] = np.arcsinh((mean - 0.5) * np.sqrt(12 * witnesses))
        crowds = _quantiles(compared, slots, last + 1) if len(asked) else examples
        return Norms(sizes, examples, crowds, shift, by_class, {name: float(x) for name, x in overall.items()})

    def signs(self, hearing: Hearing, is_asked: Mask) -> Signs:
        """For the plausible classes of the rows that are asked about."""
        ranking, pool, is_open = hearing.ranking, hearing.pool, hearing.is_open
        rivals = (is_open & (self.sizes[ranking.classes] > 0)).sum(axis=1)
        # A lone option is not thereby likely.
        within = np.where(rivals[:, None] > 1, is_open, True)
        odds, shifted = (pool.odds(ranking, ranking.shares(within, offsets)) for offsets in (None, self.shift))
        even = pool.evenly(ranking, hearing.scores).shares(within)
        is_leading = hearing.shares >= np.sort(hearing.shares, axis=1)[:, [-min(CROWD, ranking.classes.shape[1])]]
        is_plausible = is_open & (is_leading | (expit(np.maximum(odds, shifted)) >= LEAST))
        is_plausible &= self.sizes[ranking.classes] > 0  # the others are found by their names alone
        unused = hearing.by_names.multiply((self.sizes == 0)[None]).tocsr()
        pairs = ranking.as_matrix(is_plausible, len(self.sizes)) + highest_entries(unused, CROWD)
        rows, columns = entries(pairs.multiply(is_asked[:, None]).tocsr() > 0)
        least, by_names = 2 * np.log(LEAST), values_at(hearing.by_names, rows, columns)
        odds, shifted, even = (hearing.on_pairs(x, rows, columns, least) for x in (odds, shifted, log_odds(even)))
        compared, is_unused = hearing.compared(rows, columns), self.sizes[columns] == 0
        odds = np.maximum(odds, log_odds(by_names * is_unused / FEW**2))
        values: dict[str, Floats | float] = {
            "odds": odds,
            "shift": (damped(shifted) - damped(odds)) * ~is_unused,
            "evening out": (damped(even) - damped(odds)) * ~is_unused,
            "names": (damped(log_odds(by_names)) - damped(odds)) * is_unused,
            "odds by names": log_odds(by_names),
            "unused": is_unused * 1.0,
            "alone": (rivals[rows] <= 1) * 1.0,
            "odds of the favourite": log_odds(hearing.shares.max(axis=1))[rows] * (rivals[rows] > 1),
            "agreement": values_at(hearing.agreement, rows, columns),
            "rivals": np.minimum(rivals[rows], FEW),
            "name": np.max([hearing.said(expert, rows, columns) for expert in BY_NAME], axis=0),
            "best unused name": log_odds(unused.max(axis=1).toarray().ravel())[rows],
            **dict(zip(COMPARED, compared, strict=True)),
            **{name: own[columns] for name, own in self.by_class.items()},
            **self.overall,
        }
        # A class without examples is likely as far as the row is unlike its favourite among the others.
        favourites, last = hearing.favourites(self.shift / 2)[rows], self.examples.shape[1] - 1
        slots = np.minimum(np.where(is_unused, favourites, columns), last)
        compared[:, is_unused] = hearing.compared(rows[is_unused], favourites[is_unused])
        ranks, among = (_ranks(compared, own, slots) for own in (self.examples, self.crowds))
        for place, name in enumerate(COMPARED):
            values[f"rank of {name}"] = ranks[place]
            values[f"excess at {name}"] = np.log((among[place] + _LEVELS[0]) / (ranks[place] + _LEVELS[0]))
            values[f"{name} over the examples'"] = compared[place] - self.examples[place, slots, len(_LEVELS) // 2]
            values[f"{name} over the crowd's highest"] = compared[place] - self.crowds[place, slots, -2]
        favourite = _ranks(hearing.compared(rows, favourites), self.examples, np.minimum(favourites, last))
        values |= {f"rank of the favourite's {name}": favourite[COMPARED.index(name)] for name in ("score", "profile")}
        return Signs(rows, columns, values)


def _quantiles(values: Floats, classes: Ints, width: int) -> Floats:
    """From measures × pairs to measures × classes × quantiles. A class with under three pairs gets those of all."""
    counts = np.bincount(classes, minlength=width)
    places = (
        ((np.cumsum(counts) - counts)[:, None] + _LEVELS * counts[:, None]).astype(np.int64).clip(0, len(classes) - 1)
    )
    narrow = classes.astype(np.min_scalar_type(width))  # which a stable sort takes in linear time
    orders = np.argsort(values, axis=1)
    own = np.stack(
        [row[at[np.argsort(narrow[at], kind="stable")[places]]] for row, at in zip(values, orders, strict=True)]
    )
    overall = np.sort(values, axis=1)[:, None, (_LEVELS * len(classes)).astype(np.int64)]
    return np.where(counts[:, None] > 2, own, overall).astype(np.float32)


def _ranks(values: Floats, quantiles: Floats, classes: Ints) -> Floats:
    """From 0 to 1, and a half among equals."""
    ranks, tie = np.empty(values.shape, np.float32), np.float32(_TIE)
    for at in row_blocks(len(classes), quantiles[:, 0].size):
        gaps = quantiles.take(classes[at], axis=1)
        np.subtract(values[:, at, None].astype(np.float32), gaps, out=gaps).clip(-tie, tie, out=gaps)
        ranks[:, at] = (gaps @ np.full(len(_LEVELS), 1 / tie / len(_LEVELS), np.float32) + 1) / 2
    return ranks
