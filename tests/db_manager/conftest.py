import pytest

from tests.support.databases import SERVERS, new_database
from tests.support.db_manager_client import managing


@pytest.fixture(params=["sqlite", *SERVERS])
def database(request, tmp_path):
    """Each kind in turn, which makes a test part of the conformance suite."""
    return new_database(request.param, tmp_path)


@pytest.fixture(params=SERVERS)
def remote(request, tmp_path):
    """A database on each kind of server."""
    return new_database(request.param, tmp_path)


@pytest.fixture
def sqlite(tmp_path):
    return new_database("sqlite", tmp_path)


@pytest.fixture
async def manager(database):
    async with managing(database.url) as client:
        yield client


@pytest.fixture
def mariadb(tmp_path):
    """For what is the same on every server: this one starts soonest."""
    return new_database("mariadb", tmp_path)
