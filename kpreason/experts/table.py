"""Which experts each `--method` asks."""

from collections.abc import Mapping

from kpreason.experts import names, propagation, votes
from kpreason.experts.diffusion import diffusion
from kpreason.experts.kernel import kernel
from kpreason.experts.problem import Expert
from kpreason.experts.profiles import profiles
from kpreason.experts.reach import reach
from kpreason.experts.svm import svm, svm_alone
from kpreason.experts.trees import trees

Stage = Mapping[str, Expert]

BY_NAME: Stage = {
    "names": names.by_name,
    "coverage": names.by_coverage,
    "mentions": names.by_mention,
    "definitions": names.by_definition,
    "domains": names.by_domain,
    "meanings": names.by_meaning,
}
PROPOSING: Stage = {"profiles": profiles, **BY_NAME}
"""Each scores all classes at little cost."""
QUICK: Stage = {"svm": svm, "neighbours": votes.neighbours}
BY_LINKS: Stage = {"diffusion": diffusion, "propagation": propagation.propagation, "reach": reach}
SLOW: Stage = {"kernel": kernel, "trees": trees}
"""These are asked only about the most specific classes."""
ALONE: Stage = {
    "hmrw": propagation.hmrw,
    **dict.fromkeys(("rg", "mrw", "consistency"), propagation.on_neighbours),
    "svm": svm_alone,
    "sdtype": votes.sdtype,
}
"""The methods other than `auto`."""
