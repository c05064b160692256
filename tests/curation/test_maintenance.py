import gzip
import io

import pyoxigraph as ox
import pytest

from kpreason import InputError, Plugin
from tests.support.graphs import scores, triples


def state(plugin):
    rows = plugin.query("SELECT * { ?s ?p ?o FILTER(!isBlank(?s) && !isBlank(?o)) }")
    return sorted(map(str, rows)), scores(plugin), triples(plugin, "kp:decisions"), plugin.status().asserted


@pytest.mark.parametrize("format", ["trig", "nquads", "backup"])
def test_a_backup_and_a_full_export_give_the_same_store(reserve, tmp_path, format):
    reserve.decide(accept=[("ex:puddle", "ex:Duck")], reject=[("ex:platypus", "ex:Bat")])
    if format == "backup":
        reserve.backup(tmp_path / "copy")
    else:
        with (tmp_path / "export").open("wb") as file:
            reserve.export(file, format)
        Plugin(tmp_path / "copy").load(tmp_path / "export")
    assert state(Plugin(tmp_path / "copy")) == state(reserve)
    assert Plugin(tmp_path / "copy").query("ASK { ex:puddle a ex:Duck }")


def test_an_export_follows_its_name_and_keeps_mode_and_link(reserve, tmp_path):
    (private := tmp_path / "private").touch(0o600)
    (link := tmp_path / "out.nt.gz").symlink_to(private)
    reserve.export(link, parts=["asserted"])
    assert link.is_symlink() and private.stat().st_mode & 0o777 == 0o600
    assert (
        len(list(ox.parse(gzip.decompress(private.read_bytes()), ox.RdfFormat.N_TRIPLES))) == reserve.status().asserted
    )


def test_a_backup_overwrites_nothing(reserve, store):
    with pytest.raises(InputError, match="already exists"):
        reserve.backup(store)


def test_a_format_without_graphs_holds_guesses_only_when_asked(reserve):
    def exported(**options):
        reserve.export(output := io.BytesIO(), "turtle", **options)
        return list(ox.parse(output.getvalue(), ox.RdfFormat.TURTLE))

    status, sure = reserve.status(), sum(p >= 0.9 for p in scores(reserve).values())
    assert len(exported()) == status.asserted + status.inferred
    assert len(exported(parts=["predicted"], min_confidence=0.9, reify=False)) == sure
    assert len(exported(parts=["predicted"], min_confidence=0.9)) == 6 * sure


def test_clear_optimize_and_status(reserve):
    reserve.reject("ex:puddle", "ex:Duck")
    reserve.materialize()
    before = state(reserve)
    reserve.clear()
    reserve.optimize()
    status = reserve.status()
    assert (status.inferred, status.predicted, status.rejected, status.stale) == (0, 0, 1, True)
    reserve.materialize()
    assert state(reserve) == before and not reserve.status().stale
