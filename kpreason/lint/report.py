"""What `check` returns."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import groupby
from typing import Any

from kpreason.explain.findings import Contradiction
from kpreason.model.tables import printable

KINDS = {
    "contradiction": ("contradiction", "contradictions"),
    "unsatisfiable": ("class that can have no member", "classes that can have no member"),
    "unknown-term": ("unknown term", "unknown terms"),
    "namespace-twin": ("namespace with a twin", "namespaces with a twin"),
    "ill-formed-literal": ("ill-formed literal", "ill-formed literals"),
    "unused-axiom": ("axiom not used in full", "axioms not used in full"),
}
_FAILING = ("contradiction", "unsatisfiable")
SHOWN = 3
"""Findings of each group in the summary."""


@dataclass(frozen=True)
class Finding:
    kind: str
    terms: Sequence[str]
    """IRIs, and other terms in N-Triples syntax."""
    message: str
    group: str = ""
    """What findings of one kind are gathered by in the summary, such as the rule."""


@dataclass(frozen=True)
class UnusedAxiom:
    axiom: str
    reason: str


@dataclass(frozen=True)
class CheckReport:
    reasoner: str
    findings: Sequence[Finding]
    """In the order of KINDS."""
    contradictions: Sequence[Contradiction]
    unused: Sequence[UnusedAxiom]
    missing_imports: Sequence[str]

    @property
    def consistent(self) -> bool:
        return not self.contradictions

    @property
    def passed(self) -> bool:
        """It is consistent, and each class can have a member."""
        return not any(finding.kind in _FAILING for finding in self.findings)

    def as_json(self) -> dict[str, Any]:
        findings = [{name: field for name, field in asdict(f).items() if name != "group"} for f in self.findings]
        return {"consistent": self.consistent, "findings": findings}

    def __str__(self) -> str:
        return "\n".join(map(printable, self._lines()))

    def _lines(self) -> Iterator[str]:
        totals = [] if self.contradictions else ["no contradiction"]
        for kind in KINDS:
            found = sorted((f for f in self.findings if f.kind == kind), key=lambda finding: finding.group)
            totals += [_counted(len(found), kind)] if found else []
            for group, members in groupby(found, lambda finding: finding.group):
                messages = [finding.message for finding in members]
                level = "error" if kind in _FAILING else "warning"
                yield f"{level}: {_counted(len(messages), kind)}{f' ({group})' if group else ''}"
                for message in messages[:SHOWN]:
                    yield from (f"  {line}" for line in message.removesuffix(f" [{group}]").split("\n"))
                if len(messages) > SHOWN:
                    yield f"  and {len(messages) - SHOWN:,} more; --format json lists all"
        yield f"{self.reasoner} found {', '.join(totals)}."


def _counted(number: int, kind: str) -> str:
    return f"{number:,} {KINDS[kind][number != 1]}"
