import pytest

from tests.suggestion.conformance.variants import VARIANTS


@pytest.fixture(params=VARIANTS, ids=str, scope="session")
def variant(request):
    return request.param


@pytest.fixture(params=[each for each in VARIANTS if each.wins_within], ids=str, scope="session")
def learner(request):
    """A variant that has a model."""
    return request.param
