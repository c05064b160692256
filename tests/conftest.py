import logging
import shutil

import pytest
from hypothesis import HealthCheck, settings

from kpreason import Plugin
from tests.support.graphs import RESERVE

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def plain_logging():
    """The CLI takes the logger over for the life of its process, which here is shared."""
    log = logging.getLogger("kpreason")
    log.handlers, log.propagate = [], True


@pytest.fixture(autouse=True)
def own_home(tmp_path_factory, monkeypatch):
    """What kpreason keeps of an endpoint stays out of the user's folders, and out of other tests."""
    for name in ("XDG_CACHE_HOME", "XDG_STATE_HOME"):
        monkeypatch.setenv(name, str(tmp_path_factory.mktemp("home")))


@pytest.fixture(scope="session")
def materialized(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reserve") / "store"
    Plugin(folder).materialize(*RESERVE)
    return folder


@pytest.fixture
def store(materialized, tmp_path):
    """A folder of its own with the example, materialized."""
    return shutil.copytree(materialized, tmp_path / "store")


@pytest.fixture
def reserve(store):
    return Plugin(store)
