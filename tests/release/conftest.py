import pytest

from tests.release.facts import scratch_robot


@pytest.fixture(autouse=True)
def scratch(private_folders):
    with scratch_robot():
        yield
