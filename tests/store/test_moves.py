"""Files that move, links that are repointed, and what must stay private or whole."""

import json
import stat

import pytest

from kpreason import InputError, Plugin, StoreError
from tests.support.files import saved
from tests.support.graphs import EX, HEADER

ANON = {
    "ttl": HEADER + '[] :nick "anon" .',
    "jsonld": json.dumps({"@context": {"@vocab": EX}, "nick": "anon"}),
}


def nicks(plugin):
    rows = plugin.query("SELECT ?nick ?class { ?x :nick ?nick OPTIONAL { ?x a ?class } }")
    return sorted((row["nick"].value, "class" in row) for row in rows)


@pytest.mark.parametrize("kind", ANON)
@pytest.mark.parametrize("meanwhile", ["nothing", "an edit and a load", "a successor"])
def test_an_unchanged_file_that_moves_keeps_its_verdicts_once(tmp_path, kind, meanwhile):
    plugin, file = Plugin(tmp_path / "store"), saved(tmp_path, f"data/a.{kind}", ANON[kind])
    plugin.load(saved(tmp_path, "names.ttl", HEADER + ":a :b :c ."), file.parent)
    plugin.update('INSERT { GRAPH kp:decisions { ?x a :Potter } } WHERE { ?x :nick "anon" }')
    if meanwhile == "an edit and a load":
        plugin.load(saved(tmp_path, f"data/a.{kind}", ANON[kind] + "\n"))
    file.rename(file.with_stem("b"))
    if meanwhile == "a successor":
        file.write_text(ANON[kind].replace("anon", "next"))
    plugin.load(file.parent, replace=True)
    assert nicks(plugin) == [("anon", True)] + [("next", False)] * (meanwhile == "a successor")


def test_a_repointed_link_brings_the_new_folder_in_place_of_the_old(tmp_path):
    plugin, link = Plugin(tmp_path / "store"), tmp_path / "current"
    for name in ("one", "two"):
        link.unlink(missing_ok=True)
        link.symlink_to(saved(tmp_path, f"{name}/{name}.ttl", HEADER + f':x :nick "{name}" .').parent)
        plugin.load(link, replace=True)
        assert nicks(plugin) == [(name, False)]


def test_a_dangling_link_is_named(tmp_path):
    (tmp_path / "a.ttl").symlink_to("unmounted/a.ttl")
    with pytest.raises(InputError, match=r"a\.ttl"):
        Plugin().load(tmp_path / "a.ttl")


@pytest.mark.parametrize("private", ["store", "copy"])
def test_a_backup_is_as_private_as_the_store_or_the_folder_it_fills(tmp_path, private):
    (tmp_path / private).mkdir(0o700)
    (plugin := Plugin(tmp_path / "store")).load(saved(tmp_path, "a.ttl", ANON["ttl"]))
    plugin.backup(tmp_path / "copy")
    assert stat.S_IMODE((tmp_path / "copy").stat().st_mode) == 0o700


def test_the_advice_for_a_damaged_logbook_says_what_would_be_lost(tmp_path):
    Plugin(tmp_path / "store").load(saved(tmp_path, "a.ttl", ANON["ttl"]))
    logbook = tmp_path / "store/kpreason/logbook.sqlite"
    logbook.write_bytes(bytes(16) + logbook.read_bytes()[16:])
    with pytest.raises(StoreError, match=r"acknowledged.*\.recover"):
        Plugin(tmp_path / "store").status()


@pytest.mark.parametrize("left", [[], ["queue"]])
def test_what_a_failed_first_load_could_not_delete_blocks_no_store(tmp_path, left):
    (tmp_path / "store/kpreason").mkdir(parents=True)
    for name in left:
        (tmp_path / "store/kpreason" / name).touch()
    assert Plugin(tmp_path / "store").load(saved(tmp_path, "a.ttl", ANON["ttl"])).added == 1
