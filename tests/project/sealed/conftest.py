import pytest


@pytest.fixture
def sealed(plain):
    """A repository with an env file and a key."""
    plain.gitext("env", "init")
    return plain
