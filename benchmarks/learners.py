"""The peers of the predictor: what a user would write with scikit-learn and LightGBM."""

import re
import sys
import warnings
from collections import Counter, defaultdict
from functools import cached_property

import numpy as np
import pyoxigraph as ox
from scipy import sparse

from benchmarks.tasks import Scores, Task


class Peers:
    """On tf-idf of links and words. An individual with several classes is an example of each."""

    def __init__(self, task: Task) -> None:
        warnings.simplefilter("ignore")
        wanted, self._tokens, self._numbers = set(task.classes), defaultdict(list), defaultdict(dict)
        self.labels, self._links, self._asked = [], [], list(task.truth)
        for subject, predicate, thing in task.triples():
            s, p, o = subject.value, predicate.value, thing.value
            if p == task.predicate and o in wanted:
                self.labels.append((s, o))
            elif not isinstance(thing, ox.Literal):
                self._tokens[s] += [p, f"{p} {o}"]
                self._tokens[o] += [f"^{p}", f"^{p} {s}"]
                self._links.append((s, o))
            else:
                self._tokens[s] += [p, f"{p} {o}", *re.findall(r"\w+", o.lower())]
                if re.fullmatch(r"-?\d+(\.\d+)?", o):
                    self._numbers[s][p] = float(o)
        self._known = set(self.labels)

    def _features(self, nodes: list[str]) -> sparse.csr_matrix:
        from sklearn.feature_extraction.text import TfidfVectorizer

        def tokens(x: str) -> list[str]:
            return self._tokens[x] + re.findall(r"[^\W_]+", re.split("[/#]", x)[-1].lower())

        return TfidfVectorizer(analyzer=tokens, sublinear_tf=True, min_df=2).fit_transform(nodes)

    @cached_property
    def _rows(self) -> list[str]:
        return [x for x, _ in self.labels] + self._asked

    def _scores(self, classes: np.ndarray, chances: np.ndarray) -> Scores:
        best = np.argsort(-chances, axis=1)[:, :30]
        return {
            x: {c: p for c, p in zip(classes[at], found[at], strict=True) if (x, c) not in self._known}
            for x, found, at in zip(self._asked, chances, best, strict=True)
        }

    def _by_margins(self, model: object, rows: sparse.csr_matrix) -> Scores:
        margins = model.fit(rows[: len(self.labels)], [c for _, c in self.labels]).decision_function(
            rows[len(self.labels) :]
        )
        margins = np.column_stack([-margins, margins]) if margins.ndim == 1 else margins
        return self._scores(model.classes_, 1 / (1 + np.exp(-margins)))

    def svm(self) -> Scores:
        from sklearn.svm import LinearSVC

        return self._by_margins(LinearSVC(), self._features(self._rows))

    def _calibrated(self) -> tuple[object, sparse.csr_matrix, np.ndarray]:
        """Classes with fewer examples than folds are left out."""
        from sklearn.calibration import CalibratedClassifierCV
        from sklearn.svm import LinearSVC

        counts = Counter(c for _, c in self.labels)
        kept = np.flatnonzero([counts[c] >= 7 for _, c in self.labels])
        return CalibratedClassifierCV(LinearSVC(), n_jobs=-1), self._features(self._rows), kept

    def calibrated_svm(self) -> Scores:
        model, rows, kept = self._calibrated()
        model.fit(rows[kept], [self.labels[i][1] for i in kept])
        return self._scores(model.classes_, model.predict_proba(rows[len(self.labels) :]))

    def cleanlab(self) -> list[str]:
        """The typed individuals, the most doubtful first."""
        from cleanlab.rank import get_label_quality_scores
        from sklearn.model_selection import cross_val_predict

        model, rows, kept = self._calibrated()
        y = np.unique([self.labels[i][1] for i in kept], return_inverse=True)[1]
        quality = get_label_quality_scores(y, cross_val_predict(model, rows[kept], y, method="predict_proba"))
        return [self.labels[i][0] for i in kept[np.argsort(quality)]]

    def lightgbm(self) -> Scores:
        """With numbers as numbers, and the number of values of each property."""
        from lightgbm import LGBMClassifier
        from sklearn.feature_extraction import DictVectorizer

        counted = [
            {**Counter(f"#{t}" for t in self._tokens[x] if " " not in t), **self._numbers[x]} for x in self._rows
        ]
        rows = sparse.hstack([self._features(self._rows), DictVectorizer().fit_transform(counted)], format="csr")
        model = LGBMClassifier(min_child_samples=5, reg_lambda=1, verbose=-1, n_jobs=1)
        model.fit(rows[: len(self.labels)], [c for _, c in self.labels])
        return self._scores(model.classes_, model.predict_proba(rows[len(self.labels) :]))

    def diffused_ridge(self) -> Scores:
        """Two steps of personalised PageRank over the links between nodes that have facts of their own."""
        from sklearn.linear_model import RidgeClassifier
        from sklearn.preprocessing import normalize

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
        return self._by_margins(RidgeClassifier(tol=1e-2), normalize(reach @ self._features(nodes)))


if __name__ == "__main__":
    Peers(Task.public(sys.argv[1])).calibrated_svm()
