"""What `pr merge` asks of the checks with `on = "ci"`."""

from tests.workflow.test_pull_request_merge import CONFIG, LONG, proposed, refuse

__all__ = ["proposed"]

SUITE = "[checks.suite]\non = 'ci'\nrun = 'false'\n"


def test_a_request_is_merged_only_once_the_forge_reports_the_checks_own_job(plain, proposed):
    mock, merging = proposed("github", CONFIG + SUITE, requires_ci=True)
    mock.set_ci(None, {"lint": "success", "suite": "skipped"})
    assert refuse(plain, "merge")["code"] == "CI_SKIPPED"

    mock.set_ci(None, {"lint": "success", "suite": "pending"})
    assert ("would not wait for suite" in refuse(plain, "merge", "--auto")["message"], merging.state) == (True, "off")

    mock.set_ci(None, {"suite": "success"})
    assert plain.json("pr", "merge").result["pull_request"]["state"] == "merged"


@LONG
def test_a_record_is_no_job_and_a_pipeline_that_has_the_job_may_be_left_to_the_forge(plain, proposed):
    mock, _merging = proposed("gitlab", CONFIG + SUITE, requires_ci=True)
    mock.set_ci(None, {"lint": "success"})
    plain.gitext("ci", "record", "--name", "suite", "--status", "success")
    assert refuse(plain, "merge")["code"] == "CI_NONE"

    plain.commit({".repo/config.toml": CONFIG + SUITE.replace("false", "true")}).git("push", "-q", "origin", "topic")
    mock.set_ci(None, {"suite": "pending"})
    handed_over = plain.gitext("pr", "merge", "--auto")

    assert "changes how CI runs suite" in handed_over.stderr
