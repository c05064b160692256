"""The main evidence for many predictions, in a few words each."""

from collections.abc import Iterable

from kpreason.explain.explainer import Explainer

_CLUES = 2


def main_evidence(explainer: Explainer, pairs: Iterable[tuple[str, str]]) -> list[str]:
    """For each (individual, class): the strongest clues that speak for it."""
    explanations = (explainer.explain(individual, cls) for individual, cls in pairs)
    return ["; ".join([clue.text for clue in found.clues if clue.effect > 0][:_CLUES]) for found in explanations]
