"""Which of a forge's runs judge a commit, and what each one's state means."""

import base64

import pytest

from gitext.errors import GitextError
from gitext.forge.github_jobs import find_optional_jobs, jobs_of_runs
from gitext.forge.model import worst_of_each
from gitext.forge.remote_forge import open_forge
from gitext.project.config.model import Config

WORKFLOW = b"""\xef\xbb\xbfon: push\r
jobs:\r
  nightly: {continue-on-error: true}\r
  matrix: {name: "Python ${{ matrix.python }}", continue-on-error: "${{ matrix.new }}"}\r
  strict: {continue-on-error: false}\r
  test: {steps: [{run: make, continue-on-error: true}]}\r
"""


def check(name, state, suite):
    is_over = state not in ("queued", "waiting")
    outcome = {"status": "completed" if is_over else state, "conclusion": state if is_over else None}
    return {"id": suite, "name": name, "check_suite": {"id": suite}, **outcome}


def run(state, suite, event="push", path=".github/workflows/ci.yml"):
    return check("CI", state, suite) | {"workflow_id": 1, "event": event, "check_suite_id": suite, "path": path}


def states(jobs):
    return {job.name: job.state for job in worst_of_each(jobs)}


@pytest.mark.parametrize(
    ("checks", "runs", "expected"),
    [
        ([], [run("startup_failure", 1)], {"CI": "failure"}),
        ([check("lint", "success", 1)], [run("queued", 1)], {"CI": "pending", "lint": "success"}),
        (
            [check("old", "cancelled", 1), check("test", "success", 2)],
            [run("success", 2), run("cancelled", 1)],
            {"test": "success"},
        ),
        (
            [check("test", "failure", 1), check("test", "success", 2)],
            [run("failure", 1), run("success", 2, "pull_request")],
            {"test": "failure"},
        ),
        ([check("other", "a_new_word", 9)], [], {"other": "failure"}),
        # Runs that the commit did not cause make it neither red nor green.
        (
            [check("test", "success", 1), check("test", "failure", 2), check("Dependabot", "failure", 3)],
            [
                run("success", 1),
                run("failure", 2, "schedule"),
                run("failure", 3, "dynamic", "dynamic/dependabot/dependabot-updates"),
            ],
            {"test": "success"},
        ),
        ([check("triage", "success", 1)], [run("success", 1, "issues"), run("queued", 2, "schedule")], {}),
        ([], [run("failure", 1, "dynamic", "dynamic/github-code-scanning/codeql")], {"CI": "failure"}),
        # A job with continue-on-error shares the fate of its run, and any other fails at once.
        ([check("unknown", "failure", 1)], [run("success", 1)], {"unknown": "success"}),
        ([check("optional", "failure", 1)], [run("queued", 1)], {"optional": "pending"}),
        ([check("optional", "failure", 1)], [run("failure", 1)], {"optional": "failure"}),
        ([check("test", "failure", 1)], [run("queued", 1)], {"test": "failure", "CI": "pending"}),
        ([check("scanner", "failure", 9)], [run("success", 1)], {"scanner": "failure", "CI": "success"}),
        ([check("deploy", "waiting", 1)], [run("waiting", 1)], {"deploy": "blocked"}),
        ([check("deploy", "waiting", 1)], [run("queued", 1)], {"deploy": "blocked", "CI": "pending"}),
    ],
)
def test_github_runs_become_jobs(checks, runs, expected):
    assert states(jobs_of_runs(checks, runs, lambda _run, job: job == "optional", lambda _run: True)) == expected


@pytest.mark.parametrize(
    ("workflow", "expected"),
    [(WORKFLOW, ("nightly", "Python")), (b"continue-on-error: [", ()), (b"jobs: [continue-on-error]", ())],
)
def test_only_a_jobs_own_continue_on_error_counts(workflow, expected):
    assert find_optional_jobs(workflow) == expected


@pytest.fixture
def connect(plain, project, forge, tmp_path):
    """Gives the mock, a client, and a table of the ends of paths, which the mock answers before its own."""

    def connect(kind):
        mock, answers = forge(plain, plain.publish(tmp_path / "remote.git"), kind), {}
        mock.before_answer = lambda request: next(
            ((*answer, {}) for end, answer in answers.items() if request.path.endswith(end)), None
        )
        return mock, open_forge(project, Config()), answers

    return connect


def test_a_fine_grained_token_follows_a_run_to_a_deployment_without_the_check_runs(connect, plain):
    mock, client, answers = connect("github")
    refusal = (403, {"message": "Resource not accessible by personal access token"})
    jobs = [check("test", "success", 5), check("nightly", "failure", 6), check("deploy", "waiting", 7)]
    answers |= {
        "/check-runs": refusal,
        "/status": (200, {"statuses": [{"context": "jenkins", "state": "success"}]}),
        "/runs": (200, {"workflow_runs": [run("waiting", 1), run("failure", 2, "schedule")]}),
        "/runs/1/jobs": (200, {"jobs": jobs}),
        "/ci.yml": (200, {"content": base64.encodebytes(WORKFLOW).decode()}),
        "/pending_deployments": (200, [{"wait_timer": 5, "reviewers": []}]),
    }
    passed = {"test": "success", "jenkins": "success"}

    on_a_timer = client.jobs(plain.tip())
    assert states(on_a_timer) == {**passed, "nightly": "pending", "deploy": "pending"}
    assert on_a_timer[0].log == "actions/jobs/5/logs"

    answers["/pending_deployments"] = (200, [{"wait_timer": 0, "reviewers": [{"type": "Team"}]}])
    assert states(client.jobs(plain.tip())) == {**passed, "nightly": "blocked", "deploy": "blocked"}
    assert sum(request.path.endswith(("/check-runs", "/ci.yml")) for request in mock.requests) == 2

    answers["/runs"] = refusal
    with pytest.raises(GitextError, match="not accessible"):
        client.jobs(plain.tip())


@pytest.mark.parametrize("route", ["trigger_jobs", "bridges"])
def test_gitlab_gives_its_trigger_jobs_before_and_after_19_2(connect, plain, route):
    mock, client, answers = connect("gitlab")
    pipeline = {"id": 1, "sha": plain.tip(), "ref": "main", "source": "push", "status": "failed"}
    answers |= {
        "/pipelines": (200, [pipeline, pipeline | {"id": 2, "source": "schedule"}]),
        "/1/jobs": (200, []),
        f"/1/{route}": (200, [{"name": "downstream", "status": "failed"}]),
        "/trigger_jobs": (404, {"error": "404 Not Found"}),
    }

    assert states(client.jobs(plain.tip())) == {"downstream": "failure"}
    assert any(request.path.endswith("/bridges") for request in mock.requests) == (route == "bridges")
