"""CI that reports through the notes alone."""

import re
import sys

from gitext.forge.ci import recorded_status, state_records
from gitext.forge.model import Job
from gitext.project.records import store
from gitext.project.records.kinds import CiRecord


def record(clone, name, status, *options, **settings):
    return clone.json("ci", "record", "--name", name, "--status", status, *options, **settings)


def test_a_waiter_hears_from_another_system_through_the_remote(plain, bare, tmp_path):
    assert plain.json("ci", "wait", check=False).error["code"] == "CI_NONE"
    plain.configure('[forge]\nrequired = ["build", "test"]\n').git("push", "-q")
    runner = bare.clone(tmp_path / "runner", "--depth", "1")

    assert record(runner, "build", "success", "--url", "https://ci.test/1").result["shared"]
    assert not record(runner, "build", "SUCCESS").result["changed"]
    assert plain.json("ci", "wait", "--timeout", "0", check=False).error["fields"]["pending"] == ["test"]
    waiter = plain.start("git-repo", "ci", "wait")
    record(runner, "test", "success")

    assert "2 jobs" in waiter.wait().stdout
    for line in plain.notes("ci", "HEAD"):
        # This is what git-appraise's schema asks of a report.
        assert re.fullmatch("[0-9]{10}", line["timestamp"])
        assert (line["agent"], line["status"], line.get("v", 0)) == (line["name"], "success", 0)


def test_a_record_that_cannot_be_shared_is_kept_and_bad_ones_are_refused(plain, bare):
    assert record(plain, " ", "success", check=False).status == 2
    assert record(plain, "test", "blocked", check=False).status == 2
    assert record(plain, "test", "success", "nowhere", check=False).status == 2
    record(plain, "test", "success", "--dry-run")
    assert plain.notes("ci", "HEAD") == []
    plain.git("remote", "set-url", "origin", bare.path / "gone")

    kept = record(plain, "test\x1b[2J", "failure")

    assert not kept.result["shared"]
    assert "Could not share" in kept.stderr
    assert "test\\x1b[2J" in plain.gitext("ci", "status", "--offline").stdout
    assert plain.gitext("ci", "wait", check=False).status == 4


def test_a_new_state_wins_over_one_from_a_clock_that_was_ahead(plain, project):
    early = {"name": "test", "state": "success", "source": "report", "time": "2099-01-01T00:00:00.000000Z"}
    store.append(project, [CiRecord.new(project, plain.tip(), **early)])

    state_records.report(project, plain.tip(), Job(name="test", state="failure"))

    assert recorded_status.status(project, plain.tip()).state == "failure"


def test_reading_the_recorded_status_loads_nothing_heavy(plain):
    loaded = plain.run(
        sys.executable, "-c", "import sys, gitext.forge.ci.recorded_status; print(*sys.modules)"
    ).stdout.split()
    assert not {"click", "pydantic", "gitext.forge.api"} & set(loaded)
