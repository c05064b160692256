"""How many of the W3C cases pass."""

import re
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

from benchmarks.measuring import heading, python, row

_SUITES = {"test_owl_2_rl": "OWL 2 RL", "test_rdf_semantics": "RDF and RDFS"}


def run(scratch: Path) -> None:
    tests = Path(__file__).parents[1] / "tests/reasoning/test_w3c.py"
    python("-m", "pytest", tests, f"--junitxml={scratch / 'w3c.xml'}")  # ends the run if any case fails
    total, passed, reasons = Counter[str](), Counter[str](), Counter[str]()
    for case in ElementTree.parse(scratch / "w3c.xml").iter("testcase"):
        test, *words = re.findall(r"^\w+|[A-Z][a-z]+(?=\w*Test]$)", case.attrib["name"])
        kind, skip = f"{_SUITES[test]}: {' '.join(words).lower()}", case.find("skipped")
        total[kind] += 1
        passed[kind] += skip is None
        reasons.update([] if skip is None else [skip.attrib["message"]])
    heading("Conformance", "cases", "pass", "skipped")
    for kind in sorted(total):
        row(kind, passed[kind], total[kind] - passed[kind])
    heading("Skipped cases", "because the case", "number")
    for reason, number in reasons.most_common():
        row(reason, number)
