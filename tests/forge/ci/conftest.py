import pytest


@pytest.fixture
def bare(plain, tmp_path):
    remote = plain.publish(tmp_path / "remote.git")
    plain.git("config", "gitext.pollInterval", "0.05")
    return remote
