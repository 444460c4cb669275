"""Records stay local for a contributor, and a maintainer still hears of a login that has expired."""

import time

import pytest

from gitext.plans.claims.leases import has_referee
from gitext.plans.merge import record_sync
from gitext.project.sharing.write_access import is_denial

DAY = 86400


@pytest.mark.parametrize(
    ("complaint", "expected"),
    [
        ("ERROR: Permission to acme/widgets.git denied to me.", True),
        ("remote: You are not allowed to push code to this project.", True),
        ("fatal: unable to access 'https://host/a/b/': The requested URL returned error: 403", True),
        ("fatal: could not read Username for 'https://host': terminal prompts disabled", True),
        ("fatal: unable to access 'https://host/a/b/': Could not resolve host: host", False),
        ("fatal: unable to access 'https://host/a/b/': The requested URL returned error: 503", False),
        ("the remote did not answer in time", False),
    ],
)
def test_a_denial_is_told_from_a_failure_of_the_network(complaint, expected):
    assert is_denial(complaint) == expected


@pytest.fixture
def share(plain, project, tmp_path, monkeypatch):
    """`share(day, may_write)` makes a record and shares it. It returns what the user is told."""
    plain.publish(tmp_path / "upstream.git")
    plain.git("remote", "add", "fork", tmp_path / "fork.git")
    start = time.time()

    def share(day, may_write):
        monkeypatch.setattr(time, "time", lambda: start + day * DAY)
        plain.git("config", "remote.origin.pushurl", tmp_path / "upstream.git" if may_write else "no_push")
        plain.git("notes", "--ref=repo/checks", "add", "--force", "-m", f'{{"day": {day}}}')
        project.repo.forget_settings()
        warnings = []
        project.listener.warn = warnings.append
        problem = record_sync.share(project)
        return " ".join(filter(None, [problem, *warnings]))

    return share


def test_a_contributor_is_told_once_a_week_and_shares_as_soon_as_that_is_allowed(plain, project, share):
    assert "Could not share" in share(0, may_write=False)
    plain.git("config", "remote.pushDefault", "fork")

    told = ["stay in this clone" in share(day, may_write=False) for day in (0, 0.5, 2, 8)]

    assert (told, has_referee(project)) == ([True, False, False, True], False)
    assert (share(10, may_write=True), has_referee(project)) == ("", True)
    assert all("Could not share" in share(day, may_write=False) for day in (11, 11.1))
