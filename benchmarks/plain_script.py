"""The script that a user would write in kpreason's place: python -m benchmarks.plain_script TASK_FOLDER

A calibrated SVM on tf-idf of links and words. It gives one class each, does not reason, and stores nothing.
"""

import gzip
import json
import re
import sys
from collections import Counter
from pathlib import Path

import pyoxigraph as ox
from sklearn.calibration import CalibratedClassifierCV
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

_FOLDS = 5
"""Of the calibration. A class needs as many members."""


def read(graph: Path, wanted: set[str]) -> tuple[dict[str, list[str]], dict[str, str]]:
    """What is said of each node, and the class of those that have one."""
    said: dict[str, list[str]] = {}
    class_of = {}
    with gzip.open(graph) as file:
        for subject, predicate, value, _ in ox.parse(file, ox.RdfFormat.N_TRIPLES):
            node, step, text = subject.value, predicate.value, value.value
            if text in wanted and step.endswith("#type"):
                class_of[node] = text
            elif isinstance(value, ox.Literal):
                said.setdefault(node, []).extend([step, *re.findall(r"\w+", text.lower())])
            else:
                said.setdefault(node, []).extend((step, step + text))
                said.setdefault(text, []).extend((f"^{step}", f"^{step}{node}"))
    return said, class_of


if __name__ == "__main__":
    task = Path(sys.argv[1])
    said, class_of = read(task / "graph.nt.gz", set(json.loads((task / "task.json").read_bytes())["classes"]))
    table = TfidfVectorizer(analyzer=list, min_df=2, sublinear_tf=True).fit_transform(said.values())
    members = Counter(class_of.values())
    examples = {row: class_of[x] for row, x in enumerate(said) if members[class_of.get(x, "")] >= _FOLDS}
    svm = CalibratedClassifierCV(LinearSVC(), cv=_FOLDS).fit(table[list(examples)], list(examples.values()))
    print(len(svm.predict_proba(table)), "nodes scored")
