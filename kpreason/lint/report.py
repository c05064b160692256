"""What `check` returns."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from pathlib import Path
from typing import Any
from urllib.parse import quote

from kpreason import __version__
from kpreason.explain.findings import Contradiction
from kpreason.model.tables import Shown, Table, printable

KINDS = {
    "contradiction": ("contradiction", "contradictions"),
    "unsatisfiable": ("class that can have no member", "classes that can have no member"),
    "faulty-shape": ("shape that cannot be checked in full", "shapes that cannot be checked in full"),
    "shape-violation": ("violation of a shape", "violations of shapes"),
    "hierarchy-loop": ("loop in a hierarchy", "loops in hierarchies"),
    "unknown-term": ("unknown term", "unknown terms"),
    "namespace-twin": ("namespace with a twin", "namespaces with a twin"),
    "prefixed-iri": ("prefixed name written as an IRI", "prefixed names written as IRIs"),
    "deprecated-term": ("deprecated term in use", "deprecated terms in use"),
    "ill-formed-literal": ("ill-formed literal", "ill-formed literals"),
    "unused-axiom": ("axiom not used in full", "axioms not used in full"),
}
SHOWN = 3
"""Findings of each group in the summary."""
_SHOWN_IN_A_TABLE = 10


@dataclass(frozen=True)
class Finding:
    kind: str
    terms: Sequence[str]
    """IRIs, and other terms in N-Triples syntax."""
    message: str
    group: str = ""
    """What findings of one kind are gathered by in the summary, such as the rule."""
    level: str = "warning"
    """Or "error", which fails the check."""
    about: Sequence[str] = ()
    """The terms of the triple to blame, where those are not `terms`."""
    file: str | None = None
    line: int | None = None

    @property
    def place(self) -> str:
        return f"{self.file or ''}{f':{self.line}' if self.line else ''}"


@dataclass(frozen=True)
class UnusedAxiom:
    axiom: str
    reason: str


@dataclass(frozen=True)
class CheckReport(Shown):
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
        """It is consistent, each class can have a member, and no shape is violated."""
        return not any(finding.level == "error" for finding in self.findings)

    def as_json(self) -> dict[str, Any]:
        names = ("kind", "level", "terms", "message", "file", "line")
        findings = [{name: x for name in names if (x := getattr(f, name)) is not None} for f in self.findings]
        return {"consistent": self.consistent, "findings": findings}

    def as_sarif(self) -> dict[str, Any]:
        """In SARIF 2.1.0, which code hosts show beside the lines."""
        rules = [{"id": kind, "shortDescription": {"text": names[0]}} for kind, names in KINDS.items()]
        tool = {"driver": {"name": "kpreason", "version": __version__, "rules": rules}}
        return {"version": "2.1.0", "runs": [{"tool": tool, "results": list(map(_as_result, self.findings))}]}

    def __str__(self) -> str:
        return "\n".join(map(printable, self._lines()))

    def _parts(self) -> Sequence[str | Table]:
        *_, totals = self._lines()
        kinds = groupby(self.findings, lambda finding: (finding.level, finding.kind))
        rows = [
            (*kind, finding.place, finding.message)
            for kind, found in kinds
            for finding in islice(found, _SHOWN_IN_A_TABLE)
        ]
        rest = [f"{len(self.findings) - len(rows):,} more are in .findings."] * (len(rows) < len(self.findings))
        return [(("level", "kind", "place", "finding"), rows), *rest, totals] if rows else [totals]

    def _lines(self) -> Iterator[str]:
        totals = [] if self.contradictions else ["no contradiction"]
        for kind in KINDS:
            found = sorted((f for f in self.findings if f.kind == kind), key=lambda f: (f.level, f.group))
            totals += [_counted(len(found), kind)] if found else []
            for (level, group), members in groupby(found, lambda f: (f.level, f.group)):
                messages = [f"{own.place}: " * bool(own.file) + own.message for own in members]
                yield f"{level}: {_counted(len(messages), kind)}{f' ({group})' if group else ''}"
                for message in messages[:SHOWN]:
                    yield from (f"  {line}" for line in message.removesuffix(f" [{group}]").split("\n"))
                if len(messages) > SHOWN:
                    yield f"  and {len(messages) - SHOWN:,} more; --format json lists all"
        yield f"{self.reasoner} found {', '.join(totals)}."


def _as_result(finding: Finding) -> dict[str, Any]:
    text = re.sub(r"[\[\]]", r"\\\g<0>", finding.message)  # or else data could make a link
    result: dict[str, Any] = {"ruleId": finding.kind, "level": finding.level, "message": {"text": text}}
    if finding.file:
        uri = path.as_uri() if (path := Path(finding.file)).is_absolute() else quote(path.as_posix())
        region = {"region": {"startLine": finding.line}} if finding.line else {}
        result["locations"] = [{"physicalLocation": {"artifactLocation": {"uri": uri}, **region}}]
    return result


def _counted(number: int, kind: str) -> str:
    return f"{number:,} {KINDS[kind][number != 1]}"
