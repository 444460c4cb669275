import subprocess

from gitext.plans.approvals import delegations
from gitext.project.records import store
from gitext.project.records.kinds import AwayRecord, VerdictRecord
from gitext.project.records.model import now
from tests.plans.texts import FULL, fast, save

AGENT = {"GITEXT_AGENT": "bot"}


def acting(name):
    return {"GIT_AUTHOR_EMAIL": f"{name}@example.com"}


def state(repo):
    return repo.json("plan", "list").result["plans"][0]["approval"]


def refused(repo, *arguments, **options):
    return repo.json(*arguments, check=False, **options).error["code"]


def edit(repo, plan, old, new, **options):
    text = repo.gitext("plan", "show", plan).stdout
    repo.gitext("plan", "save", "-", stdin=text.replace(old, new, 1), **options)


def test_a_full_plan_is_reviewed_approved_voided_by_an_edit_and_not_by_a_tick(plain):
    plan = save(plain, FULL)
    first = plain.json("plan", "show", plan).result["revision"]
    assert (state(plain), refused(plain, "plan", "approve", plan)) == ("needs-review", "PLAN_UNREVIEWED")
    plain.gitext("plan", "review", plan, env=AGENT)
    assert state(plain) == "missing"
    plain.gitext("plan", "approve", plan)
    plain.gitext("plan", "tick", plan, "1")
    assert state(plain) == "approved"

    edit(plain, plan, "## Goal\n", "## Goal\nAnd more.\n")
    assert state(plain) == "void"
    changed = [line for line in plain.gitext("plan", "diff", plan).stdout.splitlines()[2:] if line[0] in "+-"]
    assert changed == ["+And more."]
    assert refused(plain, "plan", "approve", plan, "--if-revision", first) == "REVISION_CONFLICT"
    assert plain.json("plan", "approve", plan).result["reviews"] == 1

    plain.gitext("plan", "approve", plan, "--withdraw")
    edit(plain, plan, "And more.\n", "")
    assert state(plain) == "missing"


def test_an_agent_approves_only_while_its_person_is_away(plain):
    plan, later = save(plain, fast()), save(plain, fast("Later"))
    assert refused(plain, "plan", "approve", plan, env=AGENT) == "AGENT_NOT_ALLOWED"
    assert refused(plain, "away", "1h", env=AGENT) == "AGENT_NOT_ALLOWED"
    assert refused(plain, "away", "15d") == "USAGE"

    plain.gitext("away", "1h")
    assert refused(plain, "plan", "approve", plan, env=AGENT | acting("other")) == "AGENT_NOT_ALLOWED"
    plain.gitext("plan", "approve", plan, env=AGENT)
    plain.gitext("away", "--end")

    assert "via bot, away until" in plain.gitext("plan", "approvals", plan).stdout
    assert refused(plain, "plan", "approve", later, env=AGENT) == "AGENT_NOT_ALLOWED"
    assert state(plain) == "approved"
    assert state(plain.configure("[plans]\naway = false\n")) == "missing"


def test_a_delegation_expires(project):
    record = AwayRecord.new(project, delegations.subject(project), until="2020-01-02").replace(time="2020-01-01")

    found = [delegations.in_force([record], project.actor, when) for when in ("2020-01-01T12", "2020-01-03")]

    assert found == [record, None]


def test_two_people_must_approve_who_changed_nothing_in_the_scope(plain):
    plain.configure("[plans]\napprovers = 2\nnon_author = true\n")
    plan = save(plain, fast())
    edit(plain, plan, "It works.", "It flies.", env=acting("editor"))
    plain.gitext("plan", "tick", plan, "1", env=acting("ticker"))

    assert refused(plain, "plan", "approve", plan) == "APPROVER_IS_AUTHOR"
    assert refused(plain, "plan", "approve", plan, env=acting("Editor")) == "APPROVER_IS_AUTHOR"
    plain.gitext("plan", "approve", plan, env=acting("ticker"))
    plain.gitext("plan", "approve", plan, env=acting("Ticker"))
    assert state(plain) == "missing"
    plain.gitext("plan", "approve", plan, env=acting("reader"))
    assert state(plain) == "approved"


def test_where_signatures_are_required_only_an_allowed_key_approves(plain, tmp_path, tool):
    key = tmp_path / "key"
    subprocess.run([tool("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    plan = save(plain, fast())
    plain.gitext("plan", "approve", plan, env=acting("lead"))
    plain.commit({".repo/allowed_signers": f"lead@example.com {key.with_suffix('.pub').read_text()}"})
    plain.configure("[plans]\nsigned = true\n")

    assert (state(plain), refused(plain, "plan", "approve", plan)) == ("missing", "APPROVAL_UNSIGNED")
    plain.gitext("plan", "approve", plan, env=acting("lead") | {"GITEXT_SIGNING_KEY": str(key)})
    assert state(plain) == "approved"


def test_a_signed_decision_is_recorded_again_only_if_that_adds_something(plain, project, tmp_path, tool):
    for name in ("old", "new"):
        subprocess.run([tool("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / name], check=True)
    plan = save(plain, fast())

    def decide(key):
        """How many of an approval and a verdict were recorded."""
        before = int(plain.git("rev-list", "--count", "refs/notes/repo/approvals"))
        for command in (("plan", "approve", plan), ("verdict", "approve", "HEAD")):
            plain.gitext(*command, env={"GITEXT_SIGNING_KEY": str(tmp_path / key)})
        return int(plain.git("rev-list", "--count", "refs/notes/repo/approvals")) - before

    plain.gitext("plan", "approve", plan)
    assert decide("old") == 2
    plain.gitext("plan", "approve", plan, env=acting("other"))
    assert decide("old") == 0
    assert decide("new") == 2

    verdict = store.read(project, VerdictRecord, plain.tip())[-1]
    store.append(project, [verdict.replace(id="0" * 16, time=now())])
    assert decide("new") == 1
