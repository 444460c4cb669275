import pytest

from tests.hosts.stories import Site


@pytest.fixture
def site(repo):
    return Site(repo)
