import pytest
from hypothesis import HealthCheck, settings

from tests.support.teardown import TEARDOWN

pytest.register_assert_rewrite("tests.backends.conformance", "tests.controller.invariants")

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


def pytest_sessionfinish():
    TEARDOWN.close()
