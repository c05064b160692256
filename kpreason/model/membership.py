"""What it means to be a member of a class."""

from dataclasses import dataclass

from kpreason.model.vocabulary import SUBCLASS_OF, TYPE


@dataclass(frozen=True)
class Target:
    """`?x predicate ?class`, with classes ordered by `?narrow hierarchy ?broad`."""

    predicate: int = TYPE
    hierarchy: int = SUBCLASS_OF
