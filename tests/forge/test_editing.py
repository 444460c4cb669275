"""Editing a pull request with the real gh and glab."""

from gitext.workflow.worktrees.retargeting import retarget_children
from tests.forge.test_clients import both, connect

__all__ = ["connect"]


@both
def test_a_request_is_reworded_and_moved_off_a_branch_that_is_to_go(connect, project, kind):
    mock, client = connect(kind)
    pull, other = mock.open("wt/a&b", base="wt/parent"), mock.open("main", base="stable")

    client.reword(client.pull_request(1), None, "New words.")
    assert (client.describe(1).title, client.describe(1).body) == ("A change", "New words.")

    mock.before_answer = lambda request: (422, {"message": "No."}, {}) if request.body else None
    assert not retarget_children(project, client, "wt/parent", "main", everyones=True)
    mock.before_answer = lambda request: None
    assert retarget_children(project, client, "wt/parent", "main", everyones=True)
    assert (pull.base, other.base) == ("main", "stable")
