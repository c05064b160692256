"""Rules over integer terms, and the shapes among them that the engine runs in a faster way."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

from kpreason.model.vocabulary import SAME_AS

Slot: TypeAlias = int | str
"""A term id, or the name of a variable."""
Atom: TypeAlias = tuple[Slot, Slot, Slot]


def variables(atoms: Iterable[Iterable[Slot]]) -> set[str]:
    return {slot for atom in atoms for slot in atom if isinstance(slot, str)}


def substitute(atoms: Iterable[Atom], change: Callable[[Slot], Slot]) -> tuple[Atom, ...]:
    return tuple((change(s), change(p), change(o)) for s, p, o in atoms)


@dataclass(frozen=True)
class Test:
    """A built-in that filters matches."""

    builtin: str
    left: Slot
    right: Slot


@dataclass(frozen=True)
class Computation:
    """A built-in that gives a value to a variable which no atom of the body has."""

    builtin: str
    arguments: tuple[Slot, ...]
    result: str


@dataclass(frozen=True)
class Loop:
    """Atoms that must hold for every item of a list; see `lists.unroll`."""

    over: str
    atoms: tuple[Atom, ...]
    in_turn: bool


@dataclass(frozen=True)
class Rule:
    name: str
    body: tuple[Atom, ...]
    head: tuple[Atom, ...]
    """Empty where the rule concludes false."""
    tests: tuple[Test | Computation, ...] = ()
    """Each stands after the computations whose results it reads."""
    loop: Loop | None = None
    is_shipped: bool = False

    def renamed(self, name: Callable[[int], int]) -> Rule:
        def change(slot: Slot) -> Slot:
            return slot if isinstance(slot, str) else name(slot)

        tests = tuple(
            Test(t.builtin, change(t.left), change(t.right)) if isinstance(t, Test) else t for t in self.tests
        )
        return replace(self, body=substitute(self.body, change), head=substitute(self.head, change), tests=tests)

    @cached_property
    def computations(self) -> tuple[Computation, ...]:
        return tuple(test for test in self.tests if isinstance(test, Computation))

    @cached_property
    def transitivity(self) -> tuple[Slot, tuple[Atom, ...]] | None:
        """For `x P y . y P z => x P z`: P, and the atoms that say which P."""
        if len(self.head) != 1 or self.tests:
            return None
        x, p, z = self.head[0]
        for y in variables(self.body):
            chain, ends = {(x, p, y), (y, p, z)}, variables([(x, y, z)])
            guard = tuple(atom for atom in self.body if atom not in chain)
            bound = isinstance(p, int) or p in variables(guard)
            if chain <= set(self.body) and len(ends) == 3 and bound and not ends & variables(guard):
                return p, guard
        return None

    @cached_property
    def equating(self) -> tuple[str, tuple[Atom, ...]] | None:
        """For a body that says the same of x and of y, and concludes `x owl:sameAs y`: x, and the atoms without y.

        All the values of x that agree on the other variables are then the same, and no pair of them need be formed.
        """
        if len(self.head) != 1 or self.tests:
            return None
        x, p, y = self.head[0]
        if p != SAME_AS or not isinstance(x, str) or not isinstance(y, str) or x == y:
            return None
        swap: dict[Slot, Slot] = {x: y, y: x}
        mirrored = set(substitute(self.body, lambda slot: swap.get(slot, slot))) == set(self.body)
        apart = not any(x in atom and y in atom for atom in self.body)
        return (x, tuple(atom for atom in self.body if y not in atom)) if mirrored and apart else None

    def inheriting_atom(self, transitive: set[Slot]) -> Atom | None:
        """For `x R a . a T b => x R b` with T transitive: the atom `x R a`.

        That atom need not see the rule's own conclusions, since T already reaches as far in one step.
        """
        if len(self.body) != 2 or len(self.head) != 1:
            return None
        for (a, t, b), other in (self.body, self.body[::-1]):
            only_skips_loops = all(test == Test("log:notEqualTo", a, b) for test in self.tests)
            for old, new in ((a, b), (b, a)):
                moved = tuple(new if slot == old else slot for slot in other)
                plain = len(variables([(a, b)])) == 2 and other.count(old) == 1 and new not in other
                if t in transitive and only_skips_loops and plain and moved == self.head[0]:
                    return other
        return None
