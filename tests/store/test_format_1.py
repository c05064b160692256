"""`format-1.tar.xz` holds a synthetic file, and the store that release 0.1.0 made of it, with two verdicts."""

import tarfile
from pathlib import Path

import pytest

from kpreason import Plugin
from tests.support.graphs import triples


@pytest.fixture
def old(tmp_path):
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz")) as archive:
        for member in (member for member in archive if member.isfile()):
            (tmp_path / member.name).parent.mkdir(exist_ok=True, parents=True)
            (tmp_path / member.name).write_bytes(archive.extractfile(member).read())
    return Plugin(tmp_path / "store")


def test_it_opens_whole(old):
    assert old.status().asserted == 9 and triples(old, "kp:decisions") == {":kit a :Cat", ":pip kp:notA :Dog"}
    assert old.query('ASK { :kit a :Pet . :tom :home/:town :ulm GRAPH :notes { :tom :note "one\\ntwo"@en } }')
    report = old.materialize()
    assert (report.reasoning.reasoner, report.predicting.threshold) == ("rdfs", "at confidence 0.7 or more")


def test_its_file_still_loads_without_doubling_a_blank_node(old, tmp_path):
    assert old.load(tmp_path / "zoo.trig").added == 0
