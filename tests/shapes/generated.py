"""Synthetic shapes over all of SHACL Core, and data that meets some of them."""

import random

SHACL = "@prefix sh: <http://www.w3.org/ns/shacl#> .\n"
NODES, CLASSES, PROPERTIES = [f":n{i}" for i in range(6)], [":A", ":B", ":C", ":D"], [":p", ":q", ":r"]
LITERALS = ["1", "7", "2.5", '"7"^^xsd:int', '"ab"', '"abcd"@en', '"b"@en', '"b"@de', '"2020-01-01"^^xsd:date']
PATHS = [
    *PROPERTIES * 3,
    *("[ sh:inversePath :p ]", "( :p :q )", "[ sh:alternativePath ( :p :r ) ]", "[ sh:oneOrMorePath :p ]"),
    *("[ sh:zeroOrMorePath :q ]", "[ sh:zeroOrOnePath :r ]", "( [ sh:inversePath :q ] :r )"),
]
OF_VALUES = [
    *(f"sh:class {cls}" for cls in CLASSES),
    *("sh:datatype xsd:integer", "sh:datatype xsd:int", "sh:datatype xsd:string", "sh:nodeKind sh:IRI"),
    *("sh:nodeKind sh:Literal", "sh:minInclusive 2", "sh:maxExclusive 7", "sh:minLength 2", "sh:maxLength 3"),
    *('sh:pattern "B" ; sh:flags "i"', 'sh:languageIn ( "en" )', 'sh:in ( :n0 :n1 1 "ab" )', "sh:hasValue :n1"),
    "sh:closed true ; sh:ignoredProperties ( rdf:type :p :q )",
]
OF_PATHS = [
    *("sh:minCount 1", "sh:minCount 2", "sh:maxCount 0", "sh:maxCount 1", "sh:uniqueLang true"),
    *("sh:equals :q", "sh:disjoint :q"),
]


def constraint(rng, depth, on_path):
    kind = rng.randrange(8 if depth else 4)
    if kind < 4:
        return rng.choice(OF_PATHS if on_path and kind < 2 else OF_VALUES)
    if kind == 4:
        return f"sh:{rng.choice(['and', 'or', 'xone'])} ( {shape(rng, depth - 1)} {shape(rng, depth - 1)} )"
    if kind == 5:
        return f"sh:not {shape(rng, depth - 1)}"
    if kind == 6 and on_path:
        return f"sh:qualifiedValueShape {shape(rng, depth - 1)} ; sh:qualified{rng.choice(['Min', 'Max'])}Count 1"
    return f"sh:node [ sh:property {property_shape(rng, depth - 1)} ]"


def property_shape(rng, depth):
    return f"[ sh:path {rng.choice(PATHS)} ; {constraint(rng, depth, True)} ]"


def shape(rng, depth):
    return property_shape(rng, depth) if rng.random() < 0.5 else f"[ {constraint(rng, depth, False)} ]"


def generated(seed):
    """Turtle, without prefixes."""
    rng = random.Random(seed)
    lines = [":B rdfs:subClassOf :A ."]
    targets = [f"sh:targetClass {cls}" for cls in CLASSES] * 2
    targets += ["sh:targetSubjectsOf :p", "sh:targetObjectsOf :q", "sh:targetNode :n2"]
    for number in range(5):
        said = f"sh:property {property_shape(rng, 2)}" if number else constraint(rng, 2, False)
        lines.append(f":S{number} a sh:NodeShape ; {rng.choice(targets)} ; {said} .")
    for node in NODES:
        lines += [f"{node} a {cls} ." for cls in rng.sample(CLASSES, rng.randrange(3))]
        for _ in range(rng.randrange(5)):
            lines.append(f"{node} {rng.choice(PROPERTIES)} {rng.choice(rng.choice([NODES, LITERALS]))} .")
    return "\n".join(lines) + "\n"
