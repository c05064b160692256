import pytest


@pytest.fixture(scope="module")
def browser():
    from tests.support.browsing import chromium  # which skips its importer if playwright is missing

    with chromium() as browser:
        yield browser
