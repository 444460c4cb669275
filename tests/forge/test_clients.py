"""The real gh and glab against a mock forge."""

import shutil

import pytest

from gitext.errors import GitextError
from gitext.forge import programs
from gitext.forge.gitlab import jobs_of_pipeline
from gitext.forge.model import Head, Job
from gitext.forge.remote_forge import open_forge
from gitext.project.config.model import Config, ForgeConfig

both = pytest.mark.parametrize("kind", ["github", "gitlab"])


@pytest.fixture
def connect(plain, project, forge, tmp_path):
    def connect(kind):
        mock = forge(plain, plain.publish(tmp_path / "remote.git"), kind)
        plain.git("switch", "-q", "-c", "wt/a&b")
        plain.commit({"a.txt": "a"}).git("push", "-q", "origin", "HEAD")
        return mock, open_forge(project, Config())

    return connect


def failure_of(call):
    with pytest.raises(GitextError) as caught:
        call()
    return caught.value


@both
def test_a_request_is_opened_once_and_followed_to_its_merge(connect, plain, kind):
    mock, client = connect(kind)
    mock.open("wt/a&b", from_fork=True, state="merged")
    assert client.find_pull_request(Head(branch="wt/a&b"), plain.tip()) is None

    opened = client.create_pull_request(Head(branch="wt/a&b"), "main", "@file :id {owner} é", "true")
    assert client.create_pull_request(Head(branch="wt/a&b"), "main", "again", "") == opened
    assert (opened.state, opened.head, opened.merge_commit) == ("open", plain.tip(), None)
    assert (mock.pulls[1].title, mock.pulls[1].body) == ("@file :id {owner} é", "true")

    landed = mock.merge(2, "squash", delete_branch=True)
    mock.open("wt/a&b", state="closed")
    assert client.find_pull_request(Head(branch="wt/a&b"), plain.tip()) == opened.replace(
        state="merged", merge_commit=landed
    )
    assert (
        "does not exist" in failure_of(lambda: client.create_pull_request(Head(branch="gone"), "main", "x", "")).message
    )


@both
def test_every_page_is_read_and_an_unchanged_one_is_not_sent_again(connect, plain, kind):
    mock, client = connect(kind)
    mock.page_size = 2
    mock.set_ci(None, {"a": "success", "b": "success", "c": "failure"})

    first = client.jobs(plain.tip())
    mock.requests.clear()

    assert [(job.name, job.state) for job in first] == [("a", "success"), ("b", "success"), ("c", "failure")]
    assert client.jobs(plain.tip()) == first
    assert {request.status for request in mock.requests} == {304}


@both
def test_each_failure_names_its_cause(connect, kind):
    mock, client = connect(kind)

    def code_for(*answer):
        mock.before_answer = lambda request: answer
        return failure_of(lambda: client.pull_request(1)).code

    assert code_for(401, {"message": "Bad credentials"}, {}) == "FORGE_LOGGED_OUT"
    assert code_for(404, {"message": "Not Found"}, {}) == "FORGE_REJECTED"
    assert code_for(200, "<html>Sign in to the hotel network</html>", {}) == "FORGE_UNREACHABLE"
    assert code_for(403, {"message": "Slow down"}, {"Retry-After": "900"}) == "FORGE_RATE_LIMITED"
    mock.requests.clear()
    assert code_for(200, {}, {}) == "FORGE_RATE_LIMITED"
    assert not mock.requests


def test_offline_logged_out_and_not_installed_are_told_apart(connect, home, monkeypatch):
    mock, client = connect("github")
    mock.stop()
    assert failure_of(lambda: client.pull_request(1)).code == "FORGE_UNREACHABLE"

    (home / ".config/gh/hosts.yml").unlink()
    assert failure_of(lambda: client.pull_request(1)).remediation == "gh auth login --hostname github.com"

    monkeypatch.setenv("PATH", str(home))
    assert failure_of(lambda: client.pull_request(1)).code == "FORGE_PROGRAM_MISSING"


def test_a_token_in_the_environment_goes_only_to_its_own_host(connect, monkeypatch):
    mock, client = connect("gitlab")
    monkeypatch.setenv("GITLAB_TOKEN", "for-gitlab-com")
    client.pull_requests(Head(branch="main"))
    assert "for-gitlab-com" not in str(mock.requests)

    monkeypatch.setenv("GITLAB_TOKEN", "mock-token-from-the-environment")
    monkeypatch.setenv("GITLAB_HOST", "gitlab.test")
    client.pull_requests(Head(branch="main"))
    assert "mock-token-from-the-environment" in str(mock.requests[-1])


def test_an_enterprise_token_is_not_sent_to_a_host_that_the_config_calls_github(connect, monkeypatch):
    mock, _ = connect("github")
    monkeypatch.setenv("GH_ENTERPRISE_TOKEN", "for-work")
    monkeypatch.setenv("GH_TOKEN", "for-work-too")
    for host in ("other.test", "other.ghe.com"):
        programs.run("gh", host, ["api", "--hostname", host, "user"])
    assert "for-work" not in str(mock.requests)


def test_the_forge_is_found_from_any_form_of_url(plain, project, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name: None)  # The developer's ssh config stays out of this.
    plain.git("remote", "add", "origin", "unset")
    plain.git("config", "url.git@github.com:.insteadOf", "gh:")
    for url, kind, expected in [
        ("https://user:secret@GitHub.com/acme/widgets.git/", None, ("gh", "github.com")),
        ("git@github.com:acme/widgets.git", "gitlab", ("gh", "github.com")),
        ("ssh://git@ssh.github.com:443/acme/widgets", None, ("gh", "github.com")),
        ("gh:acme/widgets", None, ("gh", "github.com")),
        ("https://github.corp.test/acme/widgets", None, ("gh", "github.corp.test")),
        ("git@gitlab.com:acme/tools/widgets.git", None, ("glab", "gitlab.com")),
        ("https://code.test/acme/widgets", "gitlab", ("glab", "code.test")),
        ("https://code.test/acme/widgets", None, None),
        ("https://github.com/acme/widgets", "none", None),
        ("https://github.com/acme/../user", None, None),
        ("/srv/github.com/acme/widgets.git", "github", None),
    ]:
        plain.git("config", "remote.origin.url", url)
        project.repo.forget_settings()
        found = open_forge(project, Config(forge=ForgeConfig(kind=kind)))
        assert (found and (found.api.transport.program, found.api.host)) == expected, url


@pytest.mark.parametrize(
    ("status", "jobs", "expected"),
    [
        ("failed", {}, {"pipeline": "failure"}),
        ("failed", {"test": "success"}, {"test": "success", "pipeline": "failure"}),
        ("manual", {"deploy": "blocked", "smoke": "pending"}, {"deploy": "blocked"}),
        ("skipped", {}, {}),
    ],
)
def test_gitlab_pipelines_become_jobs(status, jobs, expected):
    found = jobs_of_pipeline({"status": status}, [Job(name=name, state=state) for name, state in jobs.items()])
    assert {job.name: job.state for job in found} == expected


def test_a_token_that_glab_holds_for_no_host_in_particular_is_not_sent_to_a_stranger(connect, home):
    mock, client = connect("gitlab")
    config = home / ".config/glab-cli/config.yml"
    config.write_text("token: for-gitlab-com\n" + config.read_text().replace("    token: mock-token\n", ""))
    config.write_text(config.read_text().replace("host: gitlab.test", "host: gitlab.com"))

    assert failure_of(lambda: client.pull_requests(Head(branch="main"))).code == "FORGE_LOGGED_OUT"
    assert "for-gitlab-com" not in str(mock.requests)


def answer_paths(mock, answers):
    mock.before_answer = lambda request: next(
        ((200, content, {}) for end, content in answers.items() if request.path.endswith(end)), None
    )


def test_a_commit_status_counts_beside_the_check_runs(connect, plain):
    mock, client = connect("github")
    mock.set_ci(None, "success")
    answer_paths(mock, {"/status": {"state": "failure", "statuses": [{"context": "jenkins", "state": "error"}]}})

    assert {job.name: job.state for job in client.jobs(plain.tip())} == {"test": "success", "jenkins": "failure"}


def test_a_merged_results_pipeline_counts_only_for_the_head_that_it_merged(connect, plain):
    mock, client = connect("gitlab")
    client.create_pull_request(Head(branch="wt/a&b"), "main", "A change", "/merge\r\n\r/close")
    assert mock.pulls[0].body == " /merge\n /close"
    trial = {"parent_ids": [plain.tip("main"), plain.tip()]}
    head = {"head_pipeline": {"id": 9, "sha": "e" * 40, "status": "success"}}
    jobs = [{"id": 1, "name": "flaky", "status": "failed", "allow_failure": True}]
    answer_paths(mock, {"merge_requests/1": head, "e" * 40: trial, "9/jobs": jobs})
    assert [(job.name, job.state) for job in client.jobs(plain.tip())] == [("flaky", "success")]

    trial["parent_ids"][1] = "d" * 40
    assert client.jobs(plain.tip()) == []
