"""Which record counts when clocks differ, or when clones write without seeing each other."""

import json
import sys

import pytest

from gitext.plans.merge import merge_file
from gitext.project.records import ranking, store
from gitext.project.records.kinds import CiRecord
from tests.plans.texts import fast, save
from tests.scratch import Checkout

AGENT = {"GITEXT_AGENT": "bot"}


@pytest.fixture
def other(plain, tmp_path):
    return plain.publish(tmp_path / "remote.git").clone(tmp_path / "other")


def skewed(clone, hours, *arguments):
    """Runs gitext on a machine whose clock is off by that many hours."""
    clock = f"import runpy, time; real = time.time; time.time = lambda: real() + {hours} * 3600"
    clone.run(sys.executable, "-c", f"{clock}; runpy.run_module('gitext', run_name='__main__')", *arguments)


def exchange(first, second):
    for clone in (first, second, first):
        clone.gitext("sync")


def approval(clone):
    return clone.json("plan", "list").result["plans"][0]["approval"]


def test_a_failure_outranks_a_pass_that_had_not_seen_it_until_a_rerun_in_a_fresh_clone(plain, other, tmp_path):
    report = ("ci", "record", "--name", "test", "--status")
    skewed(other, 1, *report, "success", "--no-share")
    plain.gitext(*report, "failure", "--no-share")
    exchange(plain, other)
    assert other.json("ci", "status", "--offline").result["state"] == "failure"

    skewed(Checkout(tmp_path / "remote.git").clone(tmp_path / "rerun"), -1, *report, "success")

    assert plain.json("ci", "wait").result["state"] == "success"


def test_a_withdrawal_outranks_an_approval_from_a_fast_clock_and_one_that_had_not_seen_it(plain, other):
    plan = save(plain, fast())
    skewed(plain, 1, "plan", "approve", plan)
    exchange(plain, other)
    plain.gitext("plan", "approve", plan, "--withdraw")
    assert approval(plain) == "missing"

    skewed(other, 2, "plan", "approve", plan, "--note", "Still good.")
    exchange(plain, other)
    assert approval(other) == "missing"

    plain.gitext("plan", "approve", plan)
    assert approval(plain) == "approved"


def test_a_rejection_outranks_an_approval_that_had_not_seen_it(plain, other):
    plain.commit({"a.txt": "one"}).git("push", "-q")
    other.git("pull", "-q")
    skewed(other, 1, "verdict", "approve", "HEAD")
    plain.gitext("verdict", "reject", "HEAD", "--note", "It drops a line.")
    exchange(plain, other)
    assert "It drops a line." in other.gitext("verify", "HEAD^..HEAD", check=False).stderr

    skewed(plain, -1, "verdict", "approve", "HEAD")

    assert plain.gitext("verify", "HEAD^..HEAD").status == 0


def test_the_end_of_away_keeps_the_approvals_that_it_saw_and_no_others(plain, other):
    seen, unseen = save(plain, fast()), save(plain, fast("Later"))
    skewed(plain, 1, "away", "8h")
    plain.gitext("plan", "approve", seen, env=AGENT)
    exchange(plain, other)

    skewed(plain, 2, "away", "--end")
    assert plain.json("plan", "approve", unseen, env=AGENT, check=False).error["code"] == "AGENT_NOT_ALLOWED"
    other.gitext("plan", "approve", unseen, env=AGENT)
    exchange(plain, other)

    states = {plan["id"]: plan["approval"] for plan in plain.json("plan", "list").result["plans"]}
    assert states == {seen: "approved", unseen: "missing"}
    plain.gitext("away", "1h")
    plain.gitext("plan", "approve", unseen, env=AGENT)
    assert {plan["approval"] for plan in plain.json("plan", "list").result["plans"]} == {"approved"}


def test_the_second_handoff_is_picked_up_although_the_first_had_a_fast_clock(plain):
    plan = save(plain, fast())
    skewed(plain, 1, "handoff", plan, "-m", "Begin with the writer.")
    plain.gitext("handoff", plan, "-m", "The writer is done.")

    assert "The writer is done." in plain.gitext("pickup", plan).stdout


def test_a_block_outranks_another_status_that_had_not_seen_it():
    base, blocked, started = (fast(status=status).encode() for status in ("ready", "blocked", "in-progress"))

    for winner, loser in ((blocked, started), (started, blocked)):
        assert b"status: blocked" in merge_file(path="plan.md", base=base, winner=winner, loser=loser)


def test_a_signed_failure_outranks_a_signed_pass_that_had_not_seen_it(plain, other, tmp_path):
    key, passing = tmp_path / "key", tmp_path / "passing"
    plain.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", str(key))
    plain.commit({".repo/allowed_signers": f"* {key.with_suffix('.pub').read_text()}"})
    plain.configure(f'[verify]\nsigned_checks = true\n[checks.test]\nrun = "test -e {passing}"\n')
    plain.commit({"a.txt": "one"}).git("push", "-q")
    other.git("pull", "-q")
    for clone in (plain, other):
        clone.git("config", "gitext.signingKey", str(key))
    plain.gitext("check", "--clean", check=False)
    passing.touch()
    skewed(other, 1, "check", "--clean")
    exchange(plain, other)
    assert other.json("verify", "HEAD^..HEAD", check=False).error["fields"]["findings"][0]["code"] == "CHECK_FAILED"

    plain.gitext("check", "--clean")

    assert plain.gitext("verify", "HEAD^..HEAD").status == 0


def result(project, state, year):
    time = f"{year}-01-01T00:00:00.000000Z"
    return CiRecord.new(project, "0" * 40, name="test", state=state, source="report", time=time)


def test_records_that_do_not_say_what_they_saw_go_by_time_until_one_names_them(project):
    silent = [result(project, "failure", 2020), result(project, "success", 9999)]
    assert ranking.pick_standing(silent) == silent[1:]

    latest = ranking.rank_after(result(project, "pending", 2021), silent)

    assert ranking.pick_standing([*silent, latest]) == [latest]
    assert latest.time > silent[1].time


def test_a_copy_of_a_line_cannot_change_what_its_writer_saw(project):
    failure = ranking.rank_after(result(project, "failure", 2020), [])
    success = ranking.rank_after(result(project, "success", 2021), [])
    copies = [success.replace(after=(failure.id,)), success.replace(after=None, salt=None)]

    assert ranking.pick_standing([failure, success, *copies]) == [failure]


def test_a_reader_that_ignores_what_a_writer_saw_checks_the_same_signed_text(project):
    record = ranking.rank_after(result(project, "success", 2021), [result(project, "failure", 2020)])
    known = {name: value for name, value in json.loads(record.line()).items() if name not in ("after", "salt")}

    assert json.loads(record.payload()) == known
    assert store.parse_line(record.line()) == record
