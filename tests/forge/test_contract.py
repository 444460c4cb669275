"""What every client promises, held against a real Gitea, and against the mock through the real gh and glab."""

import pytest

from gitext.errors import GitextError
from gitext.forge.model import Head
from gitext.forge.remote_forge import open_forge
from gitext.project.config.model import Config, ForgeConfig

HEAD = Head(branch="wt/a&b")
TITLE = "@file :id {owner} é"


class MockSide:
    """What other people and CI do on the mock."""

    def __init__(self, mock):
        self.mock = mock
        self.merge, self.close, self.set_ci = mock.merge, mock.close, mock.set_ci
        mock.page_size = 50

    def review(self, number, kind, text):
        self.mock.review(number, kind, text)
        return "reviewer"

    def revoke_token(self):
        self.mock.before_answer = lambda request: (401, {"message": "Bad credentials"}, {})


class LiveSide:
    """The same on a real Gitea."""

    def __init__(self, hosted):
        self.hosted = hosted
        self.reviewer = hosted.add_collaborator()
        self.merge, self.close, self.revoke_token = hosted.merge, hosted.close, hosted.owner.revoke_token

    def set_ci(self, commit, jobs):
        for name, state in jobs.items():
            self.hosted.status(commit, state, name)

    def review(self, number, kind, text):
        events = {"approved": "APPROVED", "changes-requested": "REQUEST_CHANGES", "commented": "COMMENT"}
        self.hosted.review(number, self.reviewer, events[kind], text)
        return self.reviewer.name


def failure_of(call, *arguments):
    with pytest.raises(GitextError) as caught:
        call(*arguments)
    return caught.value.code


@pytest.mark.parametrize("kind", ["github", "gitlab", "gitea"])
def test_a_client_keeps_the_contract(request, plain, project, tmp_path, kind):
    if kind == "gitea":
        side = LiveSide(request.getfixturevalue("gitea").host(plain))
    else:
        side = MockSide(request.getfixturevalue("forge")(plain, plain.publish(tmp_path / "remote.git"), kind))
    client = open_forge(project, Config(forge=ForgeConfig(kind=kind)))
    plain.git("switch", "-q", "-c", HEAD.branch)
    plain.commit({"a.txt": "a"}).git("push", "-q", "origin", "HEAD")
    proposed = plain.tip()

    # A request is opened once, and only from a branch that exists.
    assert client.find_pull_request(HEAD) is None
    opened = client.create_pull_request(HEAD, "main", TITLE, "true")
    assert (opened.state, opened.head, opened.base, opened.merge_commit) == ("open", proposed, "main", None)
    assert (opened.title, opened.draft, opened.head_branch, opened.head_repository) == (TITLE, False, HEAD.branch, None)
    assert client.create_pull_request(HEAD, "main", "again", "") == opened
    assert failure_of(client.create_pull_request, Head(branch="gone"), "main", "x", "") == "FORGE_REJECTED"

    # Jobs come from every page, each in its newest state.
    assert client.jobs("e" * 40) == []
    jobs = {f"job {number}": "success" for number in range(50)} | {"slow": "pending", "last": "failure"}
    side.set_ci(proposed, {"last": "pending"})
    side.set_ci(proposed, jobs)
    assert sorted((job.name, job.state) for job in client.jobs(proposed)) == sorted(jobs.items())

    author = side.review(opened.number, "commented", "Why?")
    side.review(opened.number, "approved", "")
    activity = client.activity(opened.number)
    assert [(item.kind, item.text) for item in activity] == [("commented", "Why?"), ("approved", "")]
    assert ({item.author for item in activity}, len({item.id for item in activity})) == ({author}, 2)

    # What is pushed after the merge is no part of the request.
    merged = opened.replace(state="merged", merge_commit=side.merge(opened.number, "squash"))
    plain.commit({"a.txt": "late"}).git("push", "-q", "origin", "HEAD")
    assert client.find_pull_request(HEAD, plain.tip()) == client.pull_request(opened.number) == merged

    # The name can be used again, and both requests are found after the branch is gone.
    second = client.create_pull_request(HEAD, "main", "Later", "", draft=True)
    assert (second.draft, client.find_pull_request(HEAD, proposed)) == (True, second)
    side.close(second.number)
    plain.git("push", "-q", "origin", f":{HEAD.branch}")
    assert client.find_pull_request(HEAD, plain.tip()) == second.replace(state="closed")
    assert client.find_pull_request(HEAD, proposed) == merged

    side.revoke_token()
    assert failure_of(client.pull_request, opened.number) == "FORGE_LOGGED_OUT"


@pytest.mark.parametrize("kind", ["github", "gitlab"])
def test_a_forge_that_has_yet_to_take_in_a_push_does_not_pass_off_the_earlier_ci(repo, forge, tmp_path, kind):
    mock = forge(repo, repo.publish(tmp_path / "remote.git"), kind)
    repo.git("switch", "-q", "-c", "topic")
    repo.commit({"a.txt": "one"}).unguarded("push", "-q", "origin", "HEAD")
    earlier = mock.dialect.shown(mock.open("topic"))
    mock.set_ci(repo.tip(), "success")
    mock.dialect.shown = lambda pull: earlier
    repo.commit({"a.txt": "two"}).unguarded("push", "-q", "origin", "HEAD")

    standing = repo.json("pr", "status").result

    assert (standing["pull_request"]["head"], standing["ci"]["state"]) == (repo.tip(), "none")
