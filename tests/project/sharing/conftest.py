import pytest

from tests.project.sharing.team import Member


@pytest.fixture
def member():
    opened = []

    def open_checkout(checkout):
        opened.append(Member(checkout))
        return opened[-1]

    yield open_checkout
    for each in opened:
        each.project.repo.close()


@pytest.fixture
def remote(plain, tmp_path, member):
    return member(plain.publish(tmp_path / "remote.git"))


@pytest.fixture
def first(remote, tmp_path, member):
    return member(remote.clone(tmp_path / "first"))


@pytest.fixture
def second(remote, tmp_path, member):
    return member(remote.clone(tmp_path / "second"))
