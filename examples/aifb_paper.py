"""Repeat the experiment of Minervini, d'Amato, Fanizzi and Esposito (2013) on the AIFB graph.

    python examples/aifb_paper.py aifb-fixed_complete.n3

A person's research group becomes a class. Both properties that state it are then hidden, since `employs` is
`affiliation` read backwards.
"""

import sys

from kpreason import Plugin

SWRC = "http://swrc.ontoware.org/ontology#"
METHODS = ("hmrw", "mrw", "rg", "svm")
PAPER = {  # F1 and AUC-PR by the number of training folds, of ten
    9: ((0.760, 0.928), (0.278, 0.734), (0.293, 0.723), (0.340, 0.588)),
    5: ((0.738, 0.907), (0.276, 0.665), (0.271, 0.665), (0.338, 0.488)),
}


def main(file: str) -> None:
    plugin = Plugin()
    plugin.load(file)
    groups = plugin.query(f"SELECT ?g {{ ?x <{SWRC}affiliation> ?g }} GROUP BY ?g HAVING(COUNT(?x) >= 10) ORDER BY ?g")
    classes = []
    for number, row in enumerate(groups, 1):
        classes.append(f"urn:example:Group{number}")
        plugin.update(f"INSERT {{ ?x a <{classes[-1]}> }} WHERE {{ ?x <{SWRC}affiliation> {row['g']} }}")
    for name in ("affiliation", "employs"):
        plugin.update(f"DELETE WHERE {{ ?s <{SWRC}{name}> ?o }}")

    print(f"{'F1 / AUC-PR':16}", *(f"{method:>14}" for method in METHODS))
    for train_folds, published in PAPER.items():
        evaluation = plugin.evaluate(METHODS, classes=classes, train_folds=train_folds)
        ours = [(evaluation[method].f1, evaluation[method].auc_pr) for method in METHODS]
        for source, figures in (("paper", published), ("kpreason", ours)):
            print(f"{f'{train_folds} of 10, {source}':17}", *(f"{f1:.3f} / {auc:.3f} " for f1, auc in figures))


if __name__ == "__main__":
    main(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
