"""What a user can choose about a run. Values are checked here, at the door."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from os import PathLike
from typing import Any, TypedDict

from kpreason.model.errors import InputError

REASONERS = ("owl2rl", "rdfs", "hermit", "pellet", "none")
METHODS = ("auto", "hmrw", "rg", "mrw", "consistency", "svm", "sdtype")
KERNELS = ("subtree", "wl", "dl")
PARAMETERS = ("mu", "epsilon", "k", "depth", "discount", "cost")
ORDERS = ("confidence", "ask")
RESULT_FORMATS = ("table", "tsv", "csv", "json", "xml", "turtle")
EXPORT_FORMATS = ("trig", "nquads", "turtle", "ntriples", "rdfxml", "jsonld")
EXPORT_PARTS = ("asserted", "inferred", "predicted", "accepted")


def require(holds: bool, message: str) -> None:
    if not holds:
        raise InputError(message)


def require_choice(name: str, value: str, choices: tuple[str, ...]) -> None:
    require(value in choices, f"Unknown {name} {value!r}. Choose one of: {', '.join(choices)}.")


def _freeze_lists(settings: "Reasoning | Predicting") -> None:
    for option in fields(settings):
        if option.default == ():
            value = getattr(settings, option.name)
            values = value if isinstance(value, list | tuple | set | frozenset) else [value]
            object.__setattr__(settings, option.name, tuple(dict.fromkeys(map(str, values))))


@dataclass(frozen=True)
class Reasoning:
    reasoner: str = "owl2rl"
    rules: tuple[str, ...] = ()
    """Paths of N3 files, run beside the reasoner's own rules."""
    budget: int | None = None
    """The most triples that may be deduced. By default 3 million, plus 10 for each asserted one."""
    max_aliases: int = 500
    """The most names that `owl:sameAs` may give one individual."""
    timeout: float = 600.0
    """Seconds that HermiT or Pellet may take."""

    def __post_init__(self) -> None:
        _freeze_lists(self)
        require_choice("reasoner", self.reasoner, REASONERS)
        require(self.budget is None or self.budget > 0, f"The budget must be above 0, not {self.budget}.")
        require(self.max_aliases > 0, f"max_aliases must be above 0, not {self.max_aliases}.")
        require(self.timeout > 0, f"The timeout must be above 0, not {self.timeout}.")


@dataclass(frozen=True)
class Predicting:
    classes: tuple[str, ...] = ()
    """Predict these alone, as one family. By default every class that has examples."""
    method: str = "auto"
    kernels: tuple[str, ...] = ()
    min_confidence: float = 0.5
    target_precision: float | None = None
    """Replaces `min_confidence` by thresholds at which held-out predictions were this precise."""
    ignore: tuple[str, ...] = ()
    """Properties that are not evidence."""
    pairs: tuple[str, ...] = ()
    """SELECT queries whose two columns are similar individuals: further relations for `hmrw` and `auto`."""
    weights: Mapping[str, float] = field(default_factory=dict)
    """Weights of relations by name, for `hmrw`. When given, none is learned, and the other relations are left out."""
    parameters: Mapping[str, float] = field(default_factory=dict)
    """Any of PARAMETERS. The rest come from inner cross-validation or have defaults."""

    def __post_init__(self) -> None:
        _freeze_lists(self)
        require_choice("method", self.method, METHODS)
        for kernel in self.kernels:
            require_choice("kernel", kernel, KERNELS)
        require(0 <= self.min_confidence <= 1, f"A confidence lies between 0 and 1; {self.min_confidence} does not.")
        precision = self.target_precision
        require(precision is None or 0 < precision < 1, f"A precision lies between 0 and 1; {precision} does not.")
        for name, value in self.parameters.items():
            require_choice("parameter", name, PARAMETERS)
            require(0 < value < 1e9, f"The parameter {name} must be a number above 0, not {value}.")
            whole = name not in ("k", "depth") or value == int(value)
            require(whole, f"The parameter {name} must be a whole number, not {value}.")
        require(self.parameters.get("depth", 1) <= 6, "The parameter depth can be 6 at most.")
        for name, value in self.weights.items():
            require(0 <= value < 1e9, f"The weight of {name} must be 0 or more, not {value}.")
        require(not self.weights or self.method == "hmrw", "Weights of relations are for the method hmrw.")

    def outlasting(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """The settings, other than defaults, that still hold in a run with these options."""
        changed = {name for name, value in options.items() if name != "method" or value != self.method}
        outdated = {*options, *(name for option in changed for name in _OUTDATES.get(option, ()))}
        return {
            name: value
            for name, value in vars(self).items()
            if name not in outdated and value != getattr(Predicting(), name)
        }


_OUTDATES = {"min_confidence": ("target_precision",), "method": ("kernels", "pairs", "weights", "parameters")}
"""The earlier settings that an option overrules, or that belonged to what it replaces."""


class ReasonOptions(TypedDict, total=False):
    """The fields of `Reasoning`, as keyword arguments."""

    reasoner: str
    rules: Sequence[str | PathLike[str]]
    budget: int | None
    max_aliases: int
    timeout: float


class ModelOptions(TypedDict, total=False):
    """The fields of `Predicting` other than the method, as keyword arguments."""

    classes: Sequence[str]
    kernels: Sequence[str]
    min_confidence: float
    target_precision: float | None
    ignore: Sequence[str]
    pairs: Sequence[str]
    weights: Mapping[str, float]
    parameters: Mapping[str, float]


class PredictOptions(ModelOptions, total=False):
    method: str


class RunOptions(ReasonOptions, PredictOptions, total=False):
    pass


def by_stage(options: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The options of reasoning, and those of predicting."""
    of_reasoning = {name: value for name, value in options.items() if name in ReasonOptions.__optional_keys__}
    return of_reasoning, {name: value for name, value in options.items() if name not in of_reasoning}


def split(options: Mapping[str, Any]) -> tuple[Reasoning, Predicting]:
    reasoning, predicting = by_stage(options)
    return Reasoning(**reasoning), Predicting(**predicting)
