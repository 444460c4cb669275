import itertools
import time

from gitext.plans.claims import leases, ledger
from gitext.plans.claims.ledger import Claim, find_unreleased, holder
from gitext.plans.work.board import Board
from tests.plans.work.backlog import approved, holders, race, second_clone


def line(nonce, **fields):
    usual = {"plan": "p", "owner": nonce, "actor": "a", "taken": 5, "expires": 100, "refereed": False}
    return Claim(nonce=nonce, **(usual | fields))


def test_every_order_of_the_same_lines_gives_the_same_holder():
    lines = [
        line("offline", taken=1),
        line("confirmed", refereed=True, expires=10),
        line("confirmed", refereed=True, expires=90),
        line("gone", refereed=True, taken=0, expires=500),
        line("gone", refereed=True, taken=0, released=True),
    ]

    assert {holder(find_unreleased(order), 50).nonce for order in itertools.permutations(lines)} == {"confirmed"}


def test_twenty_workers_in_two_clones_get_twenty_plans_and_never_two_that_overlap(repo, tmp_path):
    rivals = {approved(repo, "Wide", paths='["shared/**"]'), approved(repo, "Narrow", paths='["shared/a.py"]')}
    for number in range(19):
        approved(repo, f"Plan {number}", paths=f'["area{number}/**"]')
    _, other = second_clone(repo, tmp_path)

    taken = {outcome.result["id"] for outcome in race(*[repo, other] * 10)}

    assert len(taken) == 20
    assert len(taken & rivals) == 1
    assert repo.json("next", "--claim", "--owner", "late", check=False).error["code"] == "NOTHING_READY"
    again = repo.json("next", "--claim", "--owner", "w0").result["id"]
    other.gitext("sync")
    assert holders(repo)[again] == "w0"
    assert holders(repo) == holders(other)
    assert holders(repo).keys() == taken


def test_without_the_remote_a_claim_must_be_asked_to_be_local_and_then_yields(repo, tmp_path):
    plan = approved(repo, "One")
    remote, other = second_clone(repo, tmp_path)
    hook = remote.write({"hooks/pre-receive": "#!/bin/sh\nexit 1\n"}).path / "hooks/pre-receive"
    hook.chmod(0o755)

    refused = repo.json("claim", "take", plan, "--owner", "here", check=False)
    assert (refused.status, refused.error["code"], holders(repo)) == (4, "CLAIM_NOT_REFEREED", {})
    hook.unlink()
    repo.gitext("claim", "take", plan, "--owner", "here", "--local")
    other.gitext("claim", "take", plan, "--owner", "there")
    for clone in (repo, other):
        clone.gitext("sync")

    assert holders(repo) == holders(other) == {plan: "there"}
    assert repo.json("claim", "release", plan, check=False).error["code"] == "CLAIM_HELD"
    remote.path.rename(tmp_path / "away.git")
    assert "Share it later" in other.gitext("claim", "release", plan).stderr
    assert holders(other) == {}


def test_a_commit_keeps_a_claim_alive_and_expiry_frees_the_plan_but_not_the_worktree(repo, project, monkeypatch):
    plan = approved(repo, "One")
    repo.gitext("next", "--claim", "--owner", "first")
    worktree = repo.worktree("one", "--plan", plan)
    start, tip = time.time(), project.repo.resolve(ledger.REF)
    leases.renew(project, plan)
    assert project.repo.resolve(ledger.REF) == tip
    worktree.write({"a.txt": "a"}).git("add", "a.txt")
    worktree.git("commit", "-m", "feat: add a", env={"GIT_COMMITTER_DATE": f"{int(start) + 3 * 3600} +0000"})

    monkeypatch.setattr(time, "time", lambda: start + 6 * 3600)
    assert plan in Board(project).claims
    monkeypatch.setattr(time, "time", lambda: start + 8 * 3600)
    assert [entry.blockers for entry in Board(project).ranked()] == [()]
    assert worktree.read("a.txt") == "a"
    leases.renew(project, plan)
    assert plan in ledger.read(project).holders()


def test_an_agent_must_name_itself(repo):
    refused = repo.json("next", "--claim", env={"GITEXT_AGENT": "host"}, check=False)

    assert (refused.status, refused.error["code"]) == (2, "OWNER_NEEDED")
