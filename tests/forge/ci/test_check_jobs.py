"""What a candidate's jobs say about a check with `on = "ci"`."""

import pytest

from gitext.errors import NoAnswer
from gitext.forge.ci.check_jobs import judge_jobs, list_unguarded
from gitext.forge.model import Job


def judge(listed, checks=("suite",), may_start=False):
    jobs = [
        Job(name=name, state=state.replace("skipped", "success"), is_excused=state == "skipped")
        for name, _, state in (job.rpartition("=") for job in listed)
    ]
    try:
        decided = judge_jobs(checks, jobs, may_start=may_start)
    except NoAnswer as error:
        return error.code
    return decided and {check: job.state for check, job in decided.items()}


@pytest.mark.parametrize(
    ("jobs", "expected"),
    [
        (["suite=success", "deploy=failure", "docs=pending"], {"suite": "success"}),
        (["gitext / suite (push)=success"], {"suite": "success"}),
        (["suite=success", "suite=failure"], {"suite": "failure"}),
        (["suite=success", "suite=pending"], None),
        (["build=pending"], None),
        (["suite=skipped"], "CI_SKIPPED"),
        (["suite=success", "suite=skipped"], "CI_SKIPPED"),
        (["suite=cancelled"], "CI_CANCELLED"),
        (["suite=blocked"], "CI_BLOCKED"),
        ([], "CI_NONE"),
        (["suite (3.12)=success", "my suite=success", "gitext / suite (pull_request)=success"], "CI_NONE"),
    ],
)
def test_only_the_job_of_that_name_decides_a_check(jobs, expected):
    assert judge(jobs) == expected


@pytest.mark.parametrize(
    ("jobs", "expected"),
    [
        (["lint=success"], None),
        (["lint=failure", "suite=pending"], {"lint": "failure"}),
        (["lint=pending", "suite=skipped"], None),
        (["lint=failure", "suite=skipped"], {"lint": "failure"}),
        (["lint=success", "suite=success"], {"lint": "success", "suite": "success"}),
    ],
)
def test_one_failure_decides_a_run_and_a_pass_takes_all_its_jobs(jobs, expected):
    assert judge(jobs, ("lint", "suite"), may_start=True) == expected


@pytest.mark.parametrize(
    ("name", "state", "required", "unguarded"),
    [
        ("suite", "pending", ["suite"], []),
        ("suite", "pending", ["lint"], ["suite"]),
        ("suite", "success", ["lint"], []),
        ("gitext / suite (pull_request)", "pending", ["gitext / *"], []),
        ("lint", "pending", ["*"], ["suite"]),
    ],
)
def test_a_check_is_left_to_the_forge_only_if_that_awaits_its_job(name, state, required, unguarded):
    assert list_unguarded(["suite"], [Job(name=name, state=state)], required) == unguarded
