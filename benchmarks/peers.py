"""What a user would write with other libraries. As a program, each prints the seconds of its own stages."""

import gzip
import re
import sys
import time
import warnings
from collections import Counter, defaultdict
from pathlib import Path

import pyoxigraph as ox

TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"


def read(graph: Path) -> list[tuple[str, str, str]]:
    with (gzip.open if graph.suffix == ".gz" else open)(graph, "rb") as file:
        return [(s.value, p.value, o.value) for s, p, o, _ in ox.parse(file, ox.RdfFormat.N_TRIPLES)]


def calibrated_svm(triples: list[tuple[str, str, str]], classes: list[str], asked: list[str]) -> dict:
    """scikit-learn's CalibratedClassifierCV over LinearSVC, on tf-idf of links and words.

    An individual with several classes is an example of each. Classes with fewer examples than folds are left out.
    """
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.svm import LinearSVC

    warnings.simplefilter("ignore")
    wanted, features, labels = set(classes), defaultdict(list), []
    for s, p, o in triples:
        if p == TYPE and o in wanted:
            labels.append((s, o))
        else:
            features[s] += [p, f"{p} {o}", *([] if "://" in o else re.findall(r"\w+", o.lower()))]
            features[o] += [f"^{p}", f"^{p} {s}"]
    counts, known = Counter(c for _, c in labels), set(labels)
    labels = [(x, c) for x, c in labels if counts[c] >= 5]
    tfidf = TfidfVectorizer(
        analyzer=lambda x: features[x] + re.findall(r"[^\W_]+", re.split("[/#]", x)[-1].lower()), sublinear_tf=True
    )
    rows = tfidf.fit_transform([x for x, _ in labels] + asked)
    model = CalibratedClassifierCV(LinearSVC(), n_jobs=-1).fit(rows[: len(labels)], [c for _, c in labels])
    chances = model.predict_proba(rows[len(labels) :])
    return {
        x: {c: p for c in model.classes_[found > 0.01] if (x, c) not in known for p in found[model.classes_ == c]}
        for x, found in zip(asked, chances, strict=True)
    }


def reasonable_closure(file: str) -> None:
    import reasonable

    reasoner, began = reasonable.PyReasoner(), time.perf_counter()
    reasoner.load_file(file)
    loaded = time.perf_counter()
    reasoner.reason()
    print(loaded - began, time.perf_counter() - loaded)


def bare_store(folder: str, given: str, derived: str) -> None:
    store = ox.Store(folder)
    with gzip.open(given) as file:
        store.bulk_load(file, ox.RdfFormat.N_TRIPLES)
    store.bulk_load(path=derived)
    store.flush()


if __name__ == "__main__":
    {"reasonable": reasonable_closure, "bare": bare_store}[sys.argv[1]](*sys.argv[2:])
