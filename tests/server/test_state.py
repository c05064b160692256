"""The page's state under a random curator, without a browser: see simulation.mjs."""

import json
import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path

import pytest


def node():
    """Playwright brings its own."""
    folders = getattr(find_spec("playwright"), "submodule_search_locations", [])
    found = shutil.which("node", path=Path(folders[0], "driver")) if folders else None
    return found or pytest.skip("needs the node of playwright, which is in the extra `dev`")


def test_each_stored_verdict_was_on_show_and_ticked_and_each_undo_was_named():
    command = [node(), Path(__file__).with_name("simulation.mjs"), "1", "12", "400"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    reached = {"accept", "correct", "partly ticked", "on its page", "refusal", "undo of a refusal", "undo while away"}
    assert reached <= json.loads(done.stdout).keys()
