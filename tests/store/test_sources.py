"""Which file holds a triple, how it spelt it, and which blank nodes are the same."""

import io
import os
import re
import shutil

import pytest

from kpreason import Plugin
from kpreason.store.backends.folder import Folder
from tests.support.graphs import EX, HEADER


def saved(path, turtle):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(HEADER + turtle)
    return path


def objects(plugin):
    return "".join(sorted(row["o"].value.removeprefix(EX) for row in plugin.query("SELECT ?o { :a :p ?o }")))


def exported(plugin):
    plugin.export(output := io.BytesIO(), "nquads", parts=["asserted"])
    return output.getvalue().decode()


def test_a_load_adds_and_says_what_replace_would_remove(tmp_path):
    plugin, file = Plugin(tmp_path / "store"), saved(tmp_path / "a.ttl", ":a :p :b, :c, :d, :e .")
    plugin.load(file, saved(tmp_path / "b.ttl", ":a :p :c ."))
    plugin.update("INSERT DATA { :a :p :d }")
    saved(file, ":a :p :b .")
    for _ in range(2):
        assert "Kept 1 triple" in str(plugin.load(file)) and objects(plugin) == "bcde"
    plugin.backup(tmp_path / "backups/copy")
    for store in ("store", "backups/copy"):
        assert Plugin(tmp_path / store).load(file, replace=True).removed == 1
        assert objects(Plugin(tmp_path / store)) == "bcd"


@pytest.mark.parametrize("moved", ["", "store", "data"])
def test_a_file_is_known_after_a_move(tmp_path, moved):
    Plugin(tmp_path / "old/store").load(saved(tmp_path / "old/data/a.ttl", ":a :p :b, :c, :d ; :q [ :r 1 ] ."))
    (tmp_path / "new").mkdir()
    (tmp_path / "old" / moved).replace(tmp_path / "new" / moved)
    store, data = (tmp_path / ("new" if moved in ("", name) else "old") / name for name in ("store", "data"))
    if moved == "data":  # then only its exact content tells
        assert Plugin(store).load(data / "a.ttl").added == 0
    report = Plugin(store).load(saved(data / "a.ttl", ":a :p :b, :c ; :q [ :r 1 ] ."), replace=True)
    assert (report.added, report.removed) == (0, 1)


def test_a_namesake_or_another_graph_replaces_nothing(tmp_path):
    plugin = Plugin(tmp_path / "store")
    plugin.load(saved(tmp_path / "may/a.ttl", ":a :p :a, :b ; :q 1, 2, 3 ."))
    shutil.rmtree(tmp_path / "may")
    plugin.load(saved(tmp_path / "june/a.ttl", ":a :p :a, :c ; :q 1, 2, 3 ."), replace=True)
    plugin.load(saved(tmp_path / "june/a.ttl", ":a :p :d ."), graph=":july", replace=True)
    assert objects(plugin) == "abcd"


def test_copies_of_a_file_share_no_blank_node(tmp_path):
    plugin, files = Plugin(), [saved(tmp_path / f"{name}.ttl", "[] a :Visit .") for name in "abc"]
    assert [plugin.load(*some).added for some in (files[:2], files[2:], files)] == [2, 1, 0]
    assert plugin.load(saved(files[0], ":a :p :b ."), replace=True).removed == 1


@pytest.mark.parametrize("replace", [True, False])
def test_the_loss_of_a_verdict_on_an_edited_blank_node_is_reported(tmp_path, caplog, replace):
    text = ":c a :Cat . [] rdfs:label 'Bo' . [] rdfs:label 'Ann'"
    (plugin := Plugin()).load(saved(tmp_path / "a.ttl", f"{text} ."))
    plugin.accept([str(row["x"]) for row in plugin.query("SELECT ?x { ?x rdfs:label ?name }")], ":Cat")
    plugin.load(saved(tmp_path / "a.ttl", f"{text} ; :age 3 ."), replace=replace)
    assert re.search('1 verdict.*"Ann" rdf:type :Cat', caplog.text) and len(plugin.history()) == 1 + replace
    assert len(plugin.query("SELECT * { ?x a :Cat }")) == 3 - replace


@pytest.mark.parametrize("watched", ["mnt", "mnt/a.ttl", ""])
def test_an_unmounted_folder_keeps_its_triples_and_an_emptied_one_does_not(tmp_path, watched):
    plugin, file = Plugin(tmp_path / "store"), saved(tmp_path / "data/mnt/a.ttl", ":a :p :b .")
    with plugin.watch(tmp_path / "data" / watched, saved(tmp_path / "data/other.ttl", ":a :p :c .")) as watcher:
        file.parent.rename(tmp_path / "disk")
        file.parent.mkdir()
        assert watcher.wait() and objects(plugin) == "bc" and "not mounted" in watcher.problems[0]
        (tmp_path / "disk").replace(file.parent)
        assert watcher.wait() and not watcher.problems
        file.unlink()
        assert watcher.wait() and objects(plugin) == "c"


def test_a_first_load_that_is_killed_is_not_taken_for_a_deletion(tmp_path, monkeypatch):
    def kill(*_):
        raise KeyboardInterrupt

    plugin, file = Plugin(tmp_path / "store"), saved(tmp_path / "data/a.ttl", ":a :p :b .")
    plugin.update("INSERT DATA { <urn:x> <urn:y> 1 }")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Folder, "write", kill)
        plugin.load(file.parent)
    with Plugin(tmp_path / "store").watch(file.parent) as watcher:
        assert watcher.wait() and objects(plugin) == "b"


def test_following_a_file_never_undoes_a_deletion_but_loading_it_does(tmp_path):
    plugin, file = Plugin(tmp_path / "store"), saved(tmp_path / "a.ttl", ":a :p :b, :c .")
    plugin.load(file)
    plugin.update("DELETE DATA { :a :p :b }")
    for more, left in (("", "c"), (":a :p :d .", "cd")):
        with plugin.watch(saved(file, ":a :p :b, :c ." + more)) as watcher:
            assert watcher.wait() and objects(plugin) == left
    assert plugin.load(file).added == 1


@pytest.mark.parametrize("by", ["file", "update"])
def test_deleted_text_stays_neither_on_the_disk_nor_in_memory(tmp_path, by):
    plugin, texts = Plugin(tmp_path / "store"), [os.urandom(400_000).hex() for _ in range(24)]
    plugin.load(saved(tmp_path / "other.ttl", ":a :p :b ."))
    for text in texts:
        if by == "file":
            plugin.load(saved(tmp_path / "a.ttl", f":a :body '{text}' ."), replace=True)
        else:
            plugin.update(f"DELETE WHERE {{ :a :body ?old }} ; INSERT DATA {{ :a :body '{text}' }}")
    assert plugin.query("SELECT ?text { :a :body ?text }").rows[0]["text"].value == texts[-1]
    assert sum(file.stat().st_size for file in (tmp_path / "store/kpreason").iterdir()) < 3 * len(texts[0])
    assert plugin.connection.snapshot.terms.size < 12 * len(texts[0])


def test_optimize_forgets_what_neither_the_store_nor_a_file_has(tmp_path):
    plugin, file = Plugin(tmp_path / "store"), saved(tmp_path / "a.ttl", f":a :p :b, '{os.urandom(400_000).hex()}' .")
    plugin.load(file)
    file.unlink()
    plugin.update("DELETE { :a :p ?o } WHERE { :a :p ?o FILTER(isLiteral(?o)) }")
    plugin.optimize()
    assert (tmp_path / "store/kpreason/logbook.sqlite").stat().st_size < 200_000


def test_replace_follows_a_folders_deleted_files_but_not_a_skipped_one(tmp_path):
    plugin = Plugin(tmp_path / "store")
    deleted, broken = (saved(tmp_path / f"data/{name}.ttl", f":a :p :{name} .") for name in "bc")
    plugin.load(tmp_path / "data")
    deleted.unlink(), saved(broken, ":a :p")
    plugin.load(tmp_path / "data", replace=True, skip_bad=True)
    assert objects(plugin) == "c"


def test_a_watcher_takes_up_an_edit_between_runs_and_outlasts_its_folder(tmp_path):
    plugin, file = Plugin(tmp_path / "store"), saved(tmp_path / "data/a.ttl", ":a :p :b, :c .")
    plugin.load(file)
    with plugin.watch(saved(file, ":a :p :b .").parent) as watcher:
        assert watcher.wait() and objects(plugin) == "b"
        saved(file, "# nothing yet")
        assert watcher.wait() and objects(plugin) == "b"
        file.parent.replace(tmp_path / "elsewhere")
        assert watcher.wait() and objects(plugin) == "b" and "is gone" in watcher.problems[0]


def test_literals_are_exported_as_each_file_spelt_them(tmp_path):
    plugin = Plugin(tmp_path / "store")
    plugin.load(file := saved(tmp_path / "a.ttl", ':a :p 007, 1.50, "8"^^xsd:int, 8 ; :q [ :r 1e0 ] .'))
    plugin.load(saved(tmp_path / "b.ttl", ":a :p 7 ."))

    def spellings():
        return sorted(line.split('"')[1] for line in exported(Plugin(tmp_path / "store")).splitlines() if '"' in line)

    assert spellings() == ["007", "1.50", "1e0", "7", "8", "8"]
    plugin.update("DELETE DATA { :a :p 8 }")
    plugin.load(saved(file, ":a :p 1.500 ."), replace=True)
    assert spellings() == ["1.500", "7"]


@pytest.mark.parametrize("name", ["out.trig", "out.nq", "out.ttl", "out.rdf", "out.jsonld"])
def test_an_export_comes_home_without_doubling_blank_nodes(tmp_path, name):
    plugin, other = Plugin(), Plugin()
    plugin.load(*(saved(tmp_path / f"{n}.ttl", f":a :p [ :q (1 2) ], [ :q (1 2) ] . :b :q {n} .") for n in (1, 2)))
    plugin.update("INSERT DATA { :a :p [ :q 3 ] }")
    plugin.export(tmp_path / name)
    assert plugin.load(tmp_path / name).added == 0
    assert [other.load(tmp_path / name).added for _ in range(2)] == [plugin.status().asserted, 0]
    other.export(tmp_path / f"back-{name}")
    assert plugin.load(tmp_path / f"back-{name}").added == 0


def test_a_label_from_an_export_does_not_merge_another_node_with_ours(tmp_path):
    plugin = Plugin()
    plugin.load(saved(tmp_path / "a.ttl", ":a :home [ a :House ; :town :ulm ] ."))
    (tmp_path / "b.nq").write_text(exported(plugin).replace("ulm", "jena").replace("/a>", "/b>"))
    plugin.load(tmp_path / "b.nq")
    assert len(plugin.query("SELECT ?house { ?house a :House }")) == 2
