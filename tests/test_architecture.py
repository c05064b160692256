"""What import-linter's layers do not say."""

import subprocess
import sys

import pytest

MACHINERY = {"kpreason.runs.runner", "kpreason.store.connection"}


@pytest.fixture(scope="module")
def imports():
    graph = pytest.importorskip("grimp").build_graph("kpreason", cache_dir=None)
    return {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}


def test_no_two_files_import_each_other(imports):
    assert [(one, other) for one in imports for other in imports[one] if one in imports[other]] == []


def test_only_the_plugin_holds_the_machinery_that_makes_runs(imports):
    holders = {module for module, used in imports.items() if used & MACHINERY}
    assert {module for module in holders if not module.startswith(("kpreason.runs.", "kpreason.store."))} == {
        "kpreason.plugin",
        "kpreason.keeper",
    }


@pytest.mark.parametrize("call", ["query('ASK {}')", "status()", "predictions()", "history()"])
def test_reading_a_current_store_needs_no_closure_and_no_scipy(store, call):
    program = f"""import sys, kpreason
plugin = kpreason.Plugin({str(store)!r})
sys.modules["kpreason.reasoning.reasoner"].Reasoner.close = None
plugin.{call}
assert "scipy" not in sys.modules"""
    subprocess.run([sys.executable, "-c", program], check=True)
