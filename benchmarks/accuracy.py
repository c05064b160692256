"""Hidden types found again: the public tasks, further ones, and what each channel adds."""

from functools import partial
from pathlib import Path
from unittest.mock import patch

from kpreason.predict.learner import Learner

from benchmarks import peers
from benchmarks.measuring import DATA, heading, row
from benchmarks.tasks import PUBLIC, Task
from kpreason import Plugin
from kpreason.predict.methods import CHANNELS

_FURTHER = {
    "AIFB, all classes": ("ontologies/aifb-fixed_complete.n3", 0.3),
    "BioPAX": ("ontologies/biopax.owl", 0.3),
    "family": ("ontologies/family-benchmark_rich_background.owl", 0.3),
    "LUBM-1": ("lubm/lubm1.nt.gz", 0.5),
}


def _run(task: Task, channels: tuple[str, ...] = CHANNELS) -> Plugin:
    plugin = Plugin()
    with patch("kpreason.runs.predicting.Learner", partial(Learner, channels=channels)):
        plugin.materialize(task.graph, classes=task.named, min_confidence=0.01)
    return plugin


def _peer(task: Task) -> tuple[float, float | str, float | str]:
    return task.judge(peers.calibrated_svm(peers.read(task.graph), task.classes, list(task.truth)))


def run(scratch: Path) -> None:
    heading("Accuracy", "task", "top-1", "calibration error", "precision at 0.9", "peer: top-1", "peer: error")
    tasks = {name: Task.public(name) for name in PUBLIC}
    for name, task in tasks.items():
        row(name, *task.judge(task.ours(_run(task))), *_peer(task)[:2])

    heading("Further tasks", "graph", "hidden", "predictions at 0.9", "true", "top-1", "peer: top-1")
    for name, (file, share) in _FURTHER.items():
        task, whole = Task.by_hiding(DATA / file, share, scratch), Plugin()
        whole.load(DATA / file)
        whole.reason()
        true: dict[str, set[str]] = {x: set() for x in task.truth}
        for found in whole.query("SELECT * { ?x a ?c }"):
            true.get(found["x"].value, set()).add(found["c"].value)
        scores = task.ours(_run(task))
        sure = [c in true[x] for x in true for c, p in scores.get(x, {}).items() if 0.9 <= p < 1]
        # A superclass of the hidden class is no wrong answer.
        fair = {x: {c: p for c, p in scores.get(x, {}).items() if c in task.truth[x] or c not in true[x]} for x in true}
        row(name, f"{share:.0%}", len(sure), sum(sure) / len(sure) if sure else "", task.judge(fair)[0], _peer(task)[0])

    choices = {"all": CHANNELS, "linear alone": ("linear",), "propagated alone": ("propagated",)}
    choices |= {f"without {name}": tuple(other for other in CHANNELS if other != name) for name in CHANNELS}
    heading("Ablation", "top-1", *choices)
    thinned = "aifb-publications, a tenth of the labels", tasks["aifb-publications"].thinned(0.1, scratch)
    for name, task in [*list(tasks.items())[:5], thinned]:
        row(name, *(task.judge(task.ours(_run(task, channels)))[0] for channels in choices.values()))
