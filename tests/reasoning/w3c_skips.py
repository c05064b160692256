"""The W3C cases that are not run, each with its reason.

The OWL 2 RL rules are complete only for conclusions that are plain assertions (OWL 2 Profiles, theorem PR1).
"""

_BY_REASON = {
    "concludes membership of a complement class, which no RL rule does": [
        "DisjointClasses-001",
        "DisjointClasses-003",
        "New-Feature-ObjectQCR-002",
    ],
    "concludes that individuals differ, which no RL rule does": [
        "New-Feature-DisjointDataProperties-002",
        "New-Feature-DisjointObjectProperties-001",
        "New-Feature-DisjointObjectProperties-002",
        "WebOnt-differentFrom-001",
        "owl2-rl-rules-fp-differentFrom",
        "owl2-rl-rules-ifp-differentFrom",
    ],
    "concludes an axiom that no RL rule does": [
        "WebOnt-I5.5-005",
        "WebOnt-I5.8-006",
        "WebOnt-I5.8-008",
        "WebOnt-I5.8-009",
        "chain2trans1",
    ],
    "needs owl:ReflexiveProperty, for which RL has no rule": ["New-Feature-ReflexiveProperty-001"],
}

SKIPS = {f"{name}-PositiveEntailmentTest": reason for reason, names in _BY_REASON.items() for name in names} | {
    "datatypes-non-well-formed-literal-1-NegativeEntailmentTest": "is for a reasoner that does not know xsd:integer",
    "datatypes-semantic-equivalence-between-datatypes-PositiveEntailmentTest": "wants a value rewritten in other types",
    "literal-type-PositiveEntailmentTest": "needs rdfD1, which invents a blank node for every literal",
}
