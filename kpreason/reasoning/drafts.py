"""Rules as text, between a syntax and the engine: checked for safety, and then coded."""

from dataclasses import dataclass, field
from typing import NoReturn, TypeAlias

from kpreason.model.errors import InputError
from kpreason.model.terms import Terms
from kpreason.reasoning.arithmetic import FUNCTIONS
from kpreason.reasoning.rules import Computation, Loop, Rule, Slot, Test, substitute

MAX_ATOMS = 64

Text: TypeAlias = tuple[str, str, str]
"""An atom whose terms are in N-Triples syntax, and whose variables start with "?"."""


@dataclass
class Draft:
    name: str
    place: str
    body: list[Text] = field(default_factory=list)
    head: list[Text] = field(default_factory=list)
    tests: list[Text] = field(default_factory=list)
    computations: list[tuple[list[str], str, str]] = field(default_factory=list)
    """Arguments, built-in and result."""
    loop: tuple[str, list[Text], bool] | None = None

    def refuse(self, reason: str) -> NoReturn:
        raise InputError(f"{self.place}: {reason}.")

    def check_safety(self) -> None:
        """Refuse the rule unless each variable gets a value."""
        if len(self.body) > MAX_ATOMS:
            self.refuse(f"a rule may have {MAX_ATOMS} conditions at most")
        bound = {slot for atom in self.body for slot in atom}
        if self.loop:
            over, atoms, _ = self.loop
            if over not in bound:
                self.refuse(f"the rule is unsafe: no triple says which lists {over} stands for")
            bound |= {slot for atom in atoms for slot in atom} - {"?item"}
        self._order_computations(bound)
        for slot in sorted({slot for atom in self.head + self.tests for slot in atom} - bound):
            self._require_constant(slot)

    def _require_constant(self, slot: str) -> None:
        if slot.startswith("?"):
            what = "a blank node or a list" if slot.startswith("?_") else slot
            self.refuse(f"the rule is unsafe: {what} is used, but no condition gives it a value")

    def _order_computations(self, bound: set[str]) -> None:
        """Each after those that it reads. A result that has a value already is compared with it, by value."""
        waiting, self.computations = self.computations, []
        while waiting:
            unbound = [[slot for slot in slots if slot.startswith("?") and slot not in bound] for slots, *_ in waiting]
            if all(unbound):
                self._require_constant(unbound[0][0])
            arguments, builtin, result = waiting.pop(unbound.index([]))
            if not arguments or FUNCTIONS[builtin].arity not in (None, len(arguments)):
                self.refuse(f"{builtin} has the wrong number of arguments")
            if result in bound or not result.startswith("?"):
                self.tests.append((result, "swrlb:equal", result := f"?result {len(waiting)}"))
            bound.add(result)
            self.computations.append((arguments, builtin, result))


def coded(drafts: list[Draft], terms: Terms) -> list[Rule]:
    atoms = [atom for d in drafts for atom in d.body + d.head + (d.loop[1] if d.loop else [])]
    slots = {slot for atom in atoms for slot in atom} | {slot for d in drafts for t in d.tests for slot in t[::2]}
    slots |= {slot for d in drafts for arguments, _, _ in d.computations for slot in arguments}
    constants = sorted(slot for slot in slots if not slot.startswith("?"))
    ids: dict[Slot, int] = dict(zip(constants, terms.encode(constants).tolist(), strict=True))

    def code(slot: Slot) -> Slot:
        return ids.get(slot, slot)

    def rule(d: Draft) -> Rule:
        computations = (Computation(builtin, tuple(map(code, slots)), to) for slots, builtin, to in d.computations)
        tests = (Test(builtin, code(left), code(right)) for left, builtin, right in d.tests)
        loop = d.loop and Loop(d.loop[0], substitute(d.loop[1], code), d.loop[2])
        return Rule(d.name, substitute(d.body, code), substitute(d.head, code), (*computations, *tests), loop)

    return list(map(rule, drafts))
