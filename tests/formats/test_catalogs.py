"""Imports are found through the catalogue beside a file, and only on the disk."""

import time

from kpreason import Plugin
from kpreason.store.formats.catalogs import with_imports
from tests.support.files import HEAD, E, saved


def catalog(folder, entries):
    return saved(
        folder, "catalog-v001.xml", f'<catalog xmlns="urn:oasis:names:tc:entity:xmlns:xml:catalog">{entries}</catalog>'
    )


def entry(name, place):
    return f'<uri name="{E}{name}" uri="{place}"/>'


def test_imports_of_imports_in_any_syntax_and_nothing_else(tmp_path):
    main = saved(tmp_path, "main.ttl", HEAD + ":main owl:imports :core, :absent, :remote, :shared . :a a :A .")
    core = saved(tmp_path, "my imports/core.ofn", f"Ontology(<{E}core> Import(<{E}main>) Import(<{E}deep.owl>))")
    deep = saved(tmp_path, "deep.obo", f"ontology: {E}deep.owl\n[Term]\nid: {E}A\nis_a: {E}B\n")
    other = saved(tmp_path, "other.ttl", HEAD + ":a a :Other .")
    catalog(
        tmp_path,
        f'<group xml:base="my%20imports/">{entry("core", "core.ofn")}</group>{entry("deep.owl", "deep.obo")}'
        + entry("main", "main.ttl")
        + entry("other", "other.ttl")
        + entry("absent", "absent.ttl")
        + entry("remote", f"urn:{other}")
        + entry("shared", f"file://elsewhere.invalid{other}"),
    )
    assert with_imports([main]) == [main, core, deep]
    report = (plugin := Plugin()).materialize(main)
    assert plugin.query(f"ASK {{ <{E}a> a <{E}B> }}")
    assert report.reasoning.missing_imports == [E + name for name in ("absent", "main", "remote", "shared")]


def test_a_broken_catalogue_is_named_and_stops_nothing(tmp_path, caplog):
    catalog(tmp_path, "<uri")
    assert Plugin().load(saved(tmp_path, "main.ttl", HEAD + ":main owl:imports :core .")).added == 1
    assert "catalog-v001.xml cannot be read" in caplog.text


def test_a_watcher_follows_what_is_imported(tmp_path):
    catalog(tmp_path, entry("core", "core.ttl"))
    saved(tmp_path, "core.ttl", HEAD + ":A rdfs:subClassOf :B .")
    plugin = Plugin()
    with plugin.watch(saved(tmp_path, "main.ttl", HEAD + ":main owl:imports :core . :a a :A .")) as watcher:
        watcher.wait()
        assert plugin.query(f"ASK {{ <{E}a> a <{E}B> }}")
        saved(tmp_path, "core.ttl", HEAD + ":A rdfs:subClassOf :Other .")
        end = time.monotonic() + 20
        while not plugin.query(f"ASK {{ <{E}a> a <{E}Other> }}"):
            assert time.monotonic() < end
            time.sleep(0.02)


def test_next_catalogues_and_rewritten_prefixes_are_followed(tmp_path):
    main = saved(tmp_path, "main.ttl", HEAD + f":main owl:imports :core, <{E}parts/wheel.ttl> .")
    core, wheel = (saved(tmp_path, name, HEAD + ":a :b :c .") for name in ("imports/core.ttl", "local/wheel.ttl"))
    catalog(tmp_path / "imports", entry("core", "core.ttl") + '<nextCatalog catalog="../catalog-v001.xml"/>')
    rewrite = f'<rewriteURI uriStartString="{E}parts/" rewritePrefix="local/"/>'
    catalog(tmp_path, rewrite + '<nextCatalog catalog="imports/catalog-v001.xml"/>')
    assert with_imports([main]) == [main, core, wheel]


def test_from_outside_its_folder_a_catalogue_brings_only_the_very_ontology_and_says_so(tmp_path, caplog):
    main = saved(tmp_path, "download/main.ttl", HEAD + ":main owl:imports :core, :pay .")
    core = saved(tmp_path, "core.ttl", HEAD + ":core a owl:Ontology .")
    saved(tmp_path, "pay.ttl", HEAD + ":boss :salary 999 .")
    catalog(main.parent, entry("core", "../core.ttl") + entry("pay", "../pay.ttl"))
    assert with_imports([main]) == [main, core]
    assert "core.ttl from outside" in caplog.text and "pay.ttl" in caplog.text
