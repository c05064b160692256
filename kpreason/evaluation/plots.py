"""Pictures of an evaluation."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from kpreason.compute.arrays import rank_within
from kpreason.evaluation.metrics import HeldOut, precision_recall, reliability
from kpreason.evaluation.results import Evaluation
from kpreason.features.neighbours import nearest
from kpreason.predict.model import Model

_MOST_NODES, _MOST_COLOURS, _LINKS_EACH = 500, 9, 3


def _axes(title: str, x: str, y: str) -> tuple[Figure, Any]:
    figure = Figure(figsize=(6, 4.5), layout="constrained")
    axes = figure.subplots()
    axes.set(title=title, xlabel=x, ylabel=y, ylim=(0, 1.03))
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def precision_recall_curves(results: Mapping[str, Sequence[HeldOut]], path: Path) -> None:
    figure, axes = _axes(
        "Precision and recall, all classes together", "recall: share of hidden types found", "precision"
    )
    for method, folds in results.items():
        scores, truth = (np.concatenate([getattr(f, part)[f.judged] for f in folds]) for part in ("scores", "truth"))
        precision, recall = precision_recall(scores, truth)
        axes.step(np.append(0, recall), np.append(precision[0], precision), where="pre", label=method)
    axes.legend(loc="lower left")
    figure.savefig(path, dpi=120)


def reliability_curves(results: Mapping[str, Sequence[HeldOut]], path: Path) -> None:
    figure, axes = _axes("Reliability (larger dots have more cases)", "confidence", "share that were true")
    axes.plot([0, 1], [0, 1], color="grey", linestyle=":", label="honest")
    for method, folds in results.items():
        scores, truth = (np.concatenate([getattr(f, part)[f.judged] for f in folds]) for part in ("scores", "truth"))
        counts, sure, true = reliability(scores, truth, least=12)
        (line,) = axes.plot(sure, true, label=method, linewidth=1)
        axes.scatter(sure, true, s=np.clip(counts, 6, 150), color=line.get_color(), alpha=0.6, clip_on=False)
    axes.legend(loc="upper left")
    figure.savefig(path, dpi=120)


def learning_curves(evaluations: Sequence[Evaluation], path: Path) -> None:
    figure, axes = _axes("Learning curve (solid: AUC-PR, dashed: F1)", f"training folds, of {evaluations[0].folds}", "")
    folds = [evaluation.train_folds for evaluation in evaluations]
    for method in evaluations[0].methods:
        (line,) = axes.plot(folds, [e[method].auc_pr for e in evaluations], marker="o", label=method)
        axes.plot(folds, [e[method].f1 for e in evaluations], linestyle="--", color=line.get_color())
    axes.set_xticks(folds)
    axes.legend(loc="lower right")
    figure.savefig(path, dpi=120)


def neighbourhood(model: Model, names: Sequence[str], method: str, path: Path) -> None:
    """Each individual is joined to the few that the method finds most like it."""
    is_known = model.is_example
    confidence = model.confidences.max(axis=1).toarray()
    preference = np.where(is_known, 0, 1 - confidence) + np.random.default_rng(0).random(len(is_known)) * 0.3
    quota = max(_MOST_NODES // 2, _MOST_NODES - min(is_known.sum(), (~is_known).sum()))
    nodes = np.flatnonzero(rank_within(is_known, preference) < quota)
    graph = nx.Graph(
        list(
            zip(
                *(ends.tolist() for ends in nearest(model.features[nodes], _LINKS_EACH)[:2]),
                strict=True,
            )
        )
    )
    places = (
        nx.forceatlas2_layout(graph, max_iter=250, gravity=2, strong_gravity=True, scaling_ratio=40, seed=0)
        if graph
        else {}
    )

    labels = model.known
    guessed = model.confidences.argmax(axis=1)
    classes = np.where(is_known, labels.argmax(axis=1), np.where(confidence >= 0.2, guessed, -1))[nodes]
    largest = [c for c in np.argsort(-labels.sum(axis=0), kind="stable").tolist() if c < len(names)][:_MOST_COLOURS]
    palette = dict(zip(largest, (colormaps["tab10"](i) for i in (0, 1, 2, 3, 4, 5, 6, 8, 9)), strict=False))
    figure = Figure(figsize=(9, 6.5), layout="constrained")
    axes = figure.subplots()
    nx.draw_networkx_edges(graph, places, ax=axes, edge_color="#cccccc", width=0.5)
    for known in (False, True):
        drawn = [node for node in graph if is_known[nodes[node]] == known]
        colours = [palette.get(int(classes[node]), (0.7, 0.7, 0.7, 1)) for node in drawn]
        x, y = np.array([places[node] for node in drawn]).reshape(-1, 2).T
        axes.scatter(
            x,
            y,
            s=30 if known else 22,
            facecolors=colours if known else "white",
            edgecolors=colours,
            linewidths=1.3,
            zorder=2,
        )
    key: dict[str, tuple[Any, Any]] = {names[c]: (colour, colour) for c, colour in palette.items()}
    key |= {
        "filled: known": ("black", "black"),
        "hollow: predicted": ("white", "black"),
        "other, or in doubt": ("white", "grey"),
    }
    handles = [
        Line2D([], [], marker="o", linestyle="", markerfacecolor=face, markeredgecolor=edge)
        for face, edge in key.values()
    ]
    figure.legend(handles, [name.replace("$", r"\$") for name in key], loc="outside right upper", frameon=False)
    axes.set_title(f"Who is like whom, for {method}")
    axes.set_axis_off()
    figure.savefig(path, dpi=120)
