"""The peers of the predictor: what a careful user would write with scikit-learn, LightGBM and Omikuji.

As a program, it does the main job of a task with the peer that suits it: python -m benchmarks.learners NAME
"""

import os
import re
import sys
import tempfile
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property

import numpy as np
import pyoxigraph as ox
from joblib import parallel_backend
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.preprocessing import normalize

from benchmarks.tasks import Scores, Task

FEW_CLASSES = 100
"""Up to so many, the SVM is calibrated in reasonable time. With more, or several each, the peer is the label trees."""
_WORD = re.compile(r"[^\W\d_A-Z]+|[A-Z]+(?![a-z])|[A-Z][^\W\d_A-Z]*|\d+")
_LISTED = 30


@contextmanager
def _silence() -> Iterator[None]:
    """For a library that logs to standard output, where the tables go."""
    sys.stdout.flush()
    output = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        os.dup2(output, 1)


class Peers:
    """On tf-idf of links, values and words, with camelCase split. They score the hidden individuals alone."""

    def __init__(self, task: Task, deduced: Iterable[tuple[str, str]] = ()) -> None:
        """A `deduced` class is a certain answer. It teaches where the individual has no stated one."""
        warnings.simplefilter("ignore")
        wanted, self._tokens, self._numbers = set(task.classes), defaultdict(list), defaultdict(dict)
        self.labels, self._links, self._asked, self._texts = [], [], list(task.truth), defaultdict(list)
        for subject, predicate, thing in task.triples():
            s, p, o = subject.value, predicate.value, thing.value
            if p == task.predicate and o in wanted:
                self.labels.append((s, o))
                continue
            self._tokens[s] += [p, f"{p} {o}"]
            if not isinstance(thing, ox.Literal):
                self._tokens[o] += [f"^{p}", f"^{p} {s}"]
                self._links.append((s, o))
            elif re.fullmatch(r"-?\d+(\.\d+)?", o):
                self._numbers[s][p] = float(o)
            else:
                self._texts[s].append(o)
        self._stated, typed = set(self.labels), {x for x, _ in self.labels}
        self._deduced = [pair for pair in deduced if pair[1] in wanted]
        self.labels += [(x, c) for x, c in self._deduced if x not in typed and x not in task.truth]
        self._examples = list(dict.fromkeys(x for x, _ in self.labels))
        self.has_few_classes = len(wanted) <= FEW_CLASSES and len(self._stated) < 1.05 * len(typed)

    def _features(self, nodes: list[str], *, letters: bool = False) -> sparse.csr_matrix:
        def words(x: str) -> list[str]:
            return " ".join(_WORD.findall(" ".join([re.split("[/#]", x)[-1], *self._texts[x]]))).lower().split() or [""]

        spelling = CountVectorizer(analyzer=words)
        parts = [CountVectorizer(analyzer=lambda x: [*self._tokens[x], ""]).fit_transform(nodes)]
        parts.append(spelling.fit_transform(nodes))
        if letters:
            runs = CountVectorizer(analyzer="char_wb", ngram_range=(4, 5))
            parts.append(parts[1] @ runs.fit_transform([*spelling.get_feature_names_out(), "none"])[:-1])
        shared = [part[:, used] for part in parts if len(used := np.flatnonzero(part.getnnz(axis=0) > 1))]
        return normalize(sparse.hstack([TfidfTransformer(sublinear_tf=True).fit_transform(x) for x in shared]).tocsr())

    @cached_property
    def _rows(self) -> list[str]:
        return self._examples + self._asked

    @cached_property
    def _cases(self) -> tuple[np.ndarray, np.ndarray]:
        """Rows and classes. An individual with several classes is an example of each."""
        row = {x: place for place, x in enumerate(self._examples)}
        return np.array([row[x] for x, _ in self.labels]), np.array([c for _, c in self.labels])

    def _scores(self, lists: Iterable[Iterable[tuple[str, float]]]) -> Scores:
        found = {
            x: {c: p for c, p in own if (x, c) not in self._stated} for x, own in zip(self._asked, lists, strict=True)
        }
        for x, c in self._deduced:
            if x in found and (x, c) not in self._stated:
                found[x][c] = 1.0
        return found

    def _fitted(self, model: object, rows: sparse.csr_matrix, kept: np.ndarray | slice = slice(None)) -> Scores:
        (cases, classes), asked = self._cases, rows[len(self._examples) :]
        model.fit(rows[cases[kept]], classes[kept])
        if hasattr(model, "predict_proba"):
            chances = model.predict_proba(asked)
        else:
            margins = model.decision_function(asked)
            chances = 1 / (1 + np.exp(-(np.column_stack([-margins, margins]) if margins.ndim == 1 else margins)))
        best = np.argsort(-chances, axis=1)[:, :_LISTED]
        return self._scores(
            zip(model.classes_[at], own[at], strict=True) for own, at in zip(chances, best, strict=True)
        )

    def svm(self, *, letters: bool = False) -> Scores:
        from sklearn.svm import LinearSVC

        return self._fitted(LinearSVC(), self._features(self._rows, letters=letters))

    def _calibrated(self) -> tuple[object, np.ndarray]:
        """Classes with too few examples for its folds are left out."""
        from sklearn.calibration import CalibratedClassifierCV
        from sklearn.svm import LinearSVC

        counts = Counter(c for _, c in self.labels)
        least = min(7, sorted(counts.values())[-2])
        kept = np.flatnonzero([counts[c] >= least for _, c in self.labels])
        return CalibratedClassifierCV(LinearSVC(), cv=min(5, least), n_jobs=-1), kept

    def calibrated_svm(self) -> Scores:
        model, kept = self._calibrated()
        with parallel_backend("threading"):
            return self._fitted(model, self._features(self._rows, letters=True), kept)

    def cleanlab(self) -> list[str]:
        """The typed individuals, the most doubtful first."""
        from cleanlab.rank import get_label_quality_scores
        from sklearn.model_selection import cross_val_predict

        (model, kept), (cases, classes) = self._calibrated(), self._cases
        rows, y = self._features(self._rows)[cases[kept]], np.unique(classes[kept], return_inverse=True)[1]
        quality = get_label_quality_scores(y, cross_val_predict(model, rows, y, method="predict_proba"))
        return [self.labels[i][0] for i in kept[np.argsort(quality)]]

    def cleanlab_by_value(self) -> list[tuple[str, str]]:
        """Where each may have several: the stated pairs, the most doubtful first, by a classifier for each value."""
        from cleanlab.rank import get_label_quality_scores
        from sklearn.linear_model import LogisticRegression
        from sklearn.model_selection import cross_val_predict

        rows, quality = self._features(self._rows)[: len(self._examples)], {}
        for cls, size in Counter(cls for _, cls in self._stated).items():
            y = np.array([(x, cls) in self._stated for x in self._examples], int)
            scores = np.ones(len(y))
            if size >= 3:
                model = LogisticRegression(C=100, solver="liblinear")
                scores = get_label_quality_scores(y, cross_val_predict(model, rows, y, cv=3, method="predict_proba"))
            quality |= {(self._examples[row], cls): scores[row] for row in np.flatnonzero(y)}
        return sorted(quality, key=lambda pair: (quality[pair], pair))

    def label_trees(self) -> Scores:
        """Omikuji, as Annif uses it, with one tree."""
        import omikuji
        from sklearn.datasets import dump_svmlight_file

        rows, (cases, classes) = self._features(self._rows, letters=True), self._cases
        names, columns = np.unique(classes, return_inverse=True)
        rows.sort_indices()
        with tempfile.NamedTemporaryFile() as file:
            file.write(f"{len(self._examples)} {rows.shape[1]} {len(names)}\n".encode())
            labels = sparse.csr_matrix((np.ones(len(cases), int), (cases, columns)))
            dump_svmlight_file(rows[: len(self._examples)], labels, file, multilabel=True)
            file.flush()
            options = omikuji.Model.default_hyper_param()
            options.n_trees = 1
            with _silence():
                model = omikuji.Model.train_on_data(file.name, options)
        asked = (list(zip(x.indices.tolist(), x.data.tolist(), strict=True)) for x in rows[len(self._examples) :])
        return self._scores([(names[c], p) for c, p in model.predict(x, top_k=100)] for x in asked)

    def lightgbm(self) -> Scores:
        """With numbers as numbers, and the number of values of each property."""
        from lightgbm import LGBMClassifier
        from sklearn.feature_extraction import DictVectorizer

        counts = [{**Counter(f"#{t}" for t in self._tokens[x] if " " not in t), **self._numbers[x]} for x in self._rows]
        rows = sparse.hstack([self._features(self._rows), DictVectorizer().fit_transform(counts)], format="csr")
        return self._fitted(LGBMClassifier(min_child_samples=5, reg_lambda=1, verbose=-1, n_jobs=1), rows)

    def diffused_ridge(self) -> Scores:
        """Two steps of personalised PageRank over the links between nodes that have facts of their own."""
        from sklearn.linear_model import RidgeClassifier

        nodes = sorted({s for s, _ in self._links} | set(self._rows))
        number = {x: i for i, x in enumerate(nodes)}
        ends = np.array([(number[s], number[o]) for s, o in self._links if o in number], int).reshape(-1, 2).T
        links = sparse.csr_matrix((np.ones(ends.shape[1]), ends), (len(nodes),) * 2)
        links = (links + links.T).sign()
        small = sparse.diags(1.0 * (links.getnnz(axis=1) <= 100))  # through a hub, every row would become dense
        links = small @ links @ small + sparse.eye(len(nodes))
        scale = sparse.diags(np.asarray(links.sum(axis=1)).ravel() ** -0.5)
        step, own = 0.85 * scale @ links @ scale, sparse.eye(len(nodes), format="csr")[[number[x] for x in self._rows]]
        reach = own @ step @ step + 0.15 * (own @ step + own)
        return self._fitted(RidgeClassifier(tol=1e-2), normalize(reach @ self._features(nodes)))

    def usual(self) -> Scores:
        return self.calibrated_svm() if self.has_few_classes else self.label_trees()


if __name__ == "__main__":
    Peers(Task.public(sys.argv[1])).usual()
