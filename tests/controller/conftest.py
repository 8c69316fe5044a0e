import pytest


@pytest.fixture
def search(tmp_path):
    """`simulated_search` turns it into a search."""
    return tmp_path
