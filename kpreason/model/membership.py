"""What it means to be a member of a class."""

from dataclasses import dataclass

from kpreason.model.vocabulary import SUBCLASS_OF, TYPE

NO_HIERARCHY = -1


@dataclass(frozen=True)
class Target:
    """`?x predicate ?class`. Whoever has `?narrow` has `?broad` too, where `?narrow hierarchy ?broad`."""

    predicate: int = TYPE
    hierarchy: int = SUBCLASS_OF
    is_typing: bool = True
    """A type says what a thing is, so a broad one is incomplete. A broad subject may well be the final answer."""
    is_placing: bool = False
    """Whether the property is a hierarchy itself, so that terms get parents."""
