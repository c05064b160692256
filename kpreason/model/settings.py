"""What a user can choose about a run. Values are checked here, at the door."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from os import PathLike
from typing import Any, TypedDict

from kpreason.model.errors import InputError

REASONERS = ("owl2rl", "rdfs", "hermit", "pellet", "none")
KERNELS = ("subtree", "wl", "dl")
PARAMETERS = ("mu", "epsilon", "k", "depth", "discount", "cost")
_TAKES = {
    "auto": ("cost", "--kernel", "--pairs", "--embeddings"),
    "hmrw": ("mu", "epsilon", "--kernel", "--pairs"),
    "rg": ("mu", "epsilon", "k", "--kernel", "--pairs"),
    "mrw": ("epsilon", "k", "--kernel", "--pairs"),
    "consistency": ("mu", "k", "--kernel", "--pairs"),
    "svm": ("cost", "--kernel", "--pairs", "--embeddings"),
    "sdtype": (),
}
METHODS = tuple(_TAKES)
ORDERS = ("confidence", "ask")
RESULT_FORMATS = ("table", "tsv", "csv", "json", "xml", "turtle")
EXPORT_FORMATS = ("trig", "nquads", "turtle", "ntriples", "rdfxml", "jsonld", "patch")
EXPORT_PARTS = ("asserted", "inferred", "predicted", "accepted", "verdicts")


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
    """Predict these alone, as rivals. By default every class that has examples."""
    property: str = ""
    """What gives an individual its classes. By default `rdf:type`, and `wdt:P31` where it is in use."""
    hierarchy: str = ""
    """What leads from a class to a broader one. By default `rdfs:subClassOf` for types, `wdt:P279` for `wdt:P31`,
    and none for other properties."""
    earlier: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The other properties that earlier runs completed, which stay current: each with its hierarchy and classes."""
    embeddings: str = ""
    """A sentence model: a folder, or a name on the Hugging Face hub."""
    method: str = "auto"
    kernels: tuple[str, ...] = ()
    min_confidence: float = 0.5
    target_precision: float | None = None
    """Replaces `min_confidence` by thresholds at which held-out predictions were this precise."""
    among: str = ""
    """A SELECT query. Only those whom it returns get predictions."""
    exclude_classes: tuple[str, ...] = ()
    """Never published, nor what is below them. Their examples still teach."""
    top: int | None = None
    """The most classes that one individual gets, not counting those above them."""
    label_properties: tuple[str, ...] = ()
    """Further properties that name things for people."""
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
        require(self.top is None or self.top > 0, f"--top needs a number above 0, not {self.top}.")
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
        for name in (
            *self.parameters,
            *["--kernel"] * bool(self.kernels),
            *["--pairs"] * bool(self.pairs),
            *["--embeddings"] * bool(self.embeddings),
        ):
            require(self.takes(name), f"{name} would have no effect on the method {self.method} with these options.")

    def takes(self, option: str) -> bool:
        kernels = self.kernels or ("subtree",) * (self.method in ("rg", "mrw", "consistency"))
        of_kernels = {"depth": {"subtree", "wl"}, "discount": {"subtree"}}.get(option, set()) & set(kernels)
        return (
            bool(of_kernels)
            or option in _TAKES[self.method]
            or (option == "k" and self.method == "hmrw" and bool(kernels))
        )

    def outlasting(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """The settings, other than defaults, that still hold in a run with these options."""
        changed = {
            name
            for name, value in options.items()
            if name not in ("method", "property") or value != getattr(self, name)
        }
        outdated = {*options, *(name for option in changed for name in _OUTDATES.get(option, ()))}
        return {
            name: value
            for name, value in vars(self).items()
            if name not in outdated and value != getattr(Predicting(), name)
        }


_OUTDATES = {
    "min_confidence": ("target_precision",),
    "method": ("kernels", "pairs", "weights", "parameters", "embeddings"),
    "kernels": ("parameters",),
    "property": ("hierarchy", "classes"),
}
"""The earlier settings that an option overrules, or that belonged to what it replaces."""


_PUBLISHING = ("min_confidence", "target_precision", "top", "among", "exclude_classes", "label_properties")


def for_fitting(settings: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """The fields of `Predicting` that a model depends on. The others only choose among its guesses."""
    return sorted((name, value) for name, value in settings.items() if name not in _PUBLISHING)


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
    property: str
    hierarchy: str
    embeddings: str
    kernels: Sequence[str]
    min_confidence: float
    target_precision: float | None
    among: str
    exclude_classes: Sequence[str]
    top: int | None
    label_properties: Sequence[str]
    ignore: Sequence[str]
    pairs: Sequence[str]
    weights: Mapping[str, float]
    parameters: Mapping[str, float]


class PredictOptions(ModelOptions, total=False):
    method: str


class RunOptions(ReasonOptions, PredictOptions, total=False):
    pass


def for_each_method(methods: Sequence[str], options: Mapping[str, Any]) -> list[Predicting]:
    """Each method gets the options that it takes. One that none of them takes is refused."""
    found = []
    for method in methods:
        require_choice("method", method, METHODS)
        kernels = options.get("kernels", ()) if "--kernel" in _TAKES[method] else ()
        bare = Predicting(method=method, kernels=kernels)
        own = {
            name: value
            for name, value in options.items()
            if name not in ("pairs", "embeddings") or bare.takes(f"--{name}")
        }
        own["parameters"] = {name: x for name, x in options.get("parameters", {}).items() if bare.takes(name)}
        own["weights"] = options.get("weights", {}) if method == "hmrw" else {}
        found.append(Predicting(**{**own, "method": method, "kernels": kernels}))
    for name, value in options.items():
        parts = value if name == "parameters" else [None]
        if value and not all(any(getattr(s, name) and part in (None, *s.parameters) for s in found) for part in parts):
            Predicting(**{**options, "method": methods[0]})
    return found


def by_stage(options: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The options of reasoning, and those of predicting."""
    of_reasoning = {name: value for name, value in options.items() if name in ReasonOptions.__optional_keys__}
    return of_reasoning, {name: value for name, value in options.items() if name not in of_reasoning}


def split(options: Mapping[str, Any]) -> tuple[Reasoning, Predicting]:
    reasoning, predicting = by_stage(options)
    return Reasoning(**reasoning), Predicting(**predicting)
