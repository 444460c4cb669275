"""Where a branch is proposed from, and how GitHub and GitLab are asked about a fork."""

from urllib.parse import unquote

import pytest

from gitext.forge.forks import find_source
from gitext.forge.model import Head, for_branch
from gitext.forge.remote_forge import open_forge
from gitext.project.config.model import Config

REMOTES = {
    "origin": "https://github.com/acme/widgets.git",
    "fork": "git@github.com:me/widgets.git",
    "same": "git@github.com:Acme/Widgets.git",
    "backup": "https://backup.test/me/widgets.git",
}


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ("", ("origin", None)),
        ("[remote]\npushDefault = fork", ("fork", "me/widgets")),
        ('[remote]\npushDefault = fork\n[branch "fix"]\npushRemote = origin', ("origin", None)),
        ('[branch "fix"]\nremote = fork\nmerge = refs/heads/fix', ("fork", "me/widgets")),
        ('[branch "fix"]\nremote = fork\nmerge = refs/heads/main', ("origin", None)),
        ("[remote]\npushDefault = same", ("same", None)),
        ("[remote]\npushDefault = backup", ("origin", None)),
    ],
)
def test_gits_settings_choose_the_remote_and_the_fork(plain, project, settings, expected):
    remotes = "".join(f'[remote "{name}"]\nurl = {url}\n' for name, url in REMOTES.items())
    plain.write({".git/config": f"{plain.read('.git/config')}{remotes}{settings}\n"})
    project.repo.forget_settings()

    source = find_source(project, "fix")

    assert (source.copy.remote, source.head.fork) == expected


def test_github_gets_the_forks_owner_and_its_request_is_told_from_a_namesake(plain, project, forge, tmp_path):
    mock = forge(plain, plain.publish(tmp_path / "remote.git"), "github")
    own, theirs = (mock.dialect.shown(mock.open("main")) for _ in range(2))
    theirs["head"]["repo"] = {"id": 2, "full_name": "Me/widgets"}
    mock.before_answer = lambda request: (201, theirs, {}) if request.body else (200, [own, theirs], {})
    client, head = open_forge(project, Config()), Head(branch="main", fork="me/widgets")

    assert [client.create_pull_request(head, "main", "A change", "")] == client.pull_requests(head)
    created, listed = mock.requests
    assert (created.body["head"], created.body["head_repo"], listed.query["head"]) == ("me:main", head.fork, "me:main")


def test_gitlab_makes_the_request_in_the_fork_whose_pipeline_never_speaks_for_main(plain, project, forge, tmp_path):
    mock = forge(plain, plain.publish(tmp_path / "remote.git"), "gitlab")
    own, theirs = (mock.dialect.shown(mock.open("main", from_fork=from_fork)) for from_fork in (False, True))
    pipeline = {"id": 9, "project_id": 2, "sha": plain.tip(), "ref": "main", "status": "success"}
    answers = {
        "GET acme/tools/widgets": {"id": 1},
        "GET me/widgets": {"id": 2},
        "POST me/widgets/merge_requests": theirs,
        "GET acme/tools/widgets/merge_requests": [own, theirs],
        "GET acme/tools/widgets/merge_requests/2": theirs | {"head_pipeline": pipeline},
    }

    def answer(request):
        content = answers.get(f"{request.method} {unquote(request.path).removeprefix('/api/v4/projects/')}")
        return content and (200, content, {})

    mock.before_answer = answer
    client, head = open_forge(project, Config()), Head(branch="main", fork="me/widgets")

    assert [client.create_pull_request(head, "main", "A change", "")] == client.pull_requests(head)
    assert [request.body["target_project_id"] for request in mock.requests if request.body] == [1]
    jobs = client.jobs(plain.tip())
    assert ([job.state for job in jobs], for_branch(jobs, "main")) == (["success"], [])
