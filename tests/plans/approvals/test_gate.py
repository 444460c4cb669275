import json
import shlex
import sys

import pytest

from gitext.plans.approvals.rules import judge_unplanned
from tests.plans.texts import fast, roadmap, save

PHASED = """# Two halves

## Goal
Both work.

## Steps
- [ ] the api (parallel: api)
- [ ] the page (parallel: web)

## Verify
- [ ] run it
"""


def ready(repo, text, *options):
    plan = save(repo, text, *options)
    repo.gitext("plan", "approve", plan)
    repo.gitext("plan", "tick", plan, "1", "2")
    return plan


def shown(repo, plan):
    return repo.json("plan", "show", plan).result


def edit(repo, plan, old="It works.", new="It works well."):
    save(repo, shown(repo, plan)["text"].replace(old, new))


def faults(work):
    return [fault["code"] for fault in work.finish(check=False).error["fields"]["faults"]]


def test_a_plan_lands_once_it_is_approved_ticked_and_within_its_paths_and_undo_reopens_it(repo):
    start, programme = repo.tip(), save(repo, roadmap("first", "second"))
    plan = save(repo, fast(paths="src"), "--roadmap", programme, "--slice", "1")
    work = repo.worktree("work", "--plan", plan).commit({"src/a": "one", "stray": "x"}).commit({"stray": None})
    assert shown(repo, plan)["status"] == "in-progress"
    assert faults(work) == ["PLAN_UNAPPROVED", "PLAN_BOXES_OPEN", "PLAN_PATHS"]

    repo.gitext("plan", "approve", plan)
    repo.gitext("plan", "tick", plan, "1", "2")
    work.git("reset", "-q", "--soft", start)
    work.git("commit", "-qm", "feat: add a")
    work.finish()

    assert (shown(repo, plan)["status"], shown(repo, programme)["slices"][0]["done"]) == ("done", True)
    assert repo.notes("landings", "main")[0]["scope"] == shown(repo, plan)["scope"]
    edit(repo, plan)
    repo.gitext("verify", f"{start}..main")
    repo.gitext("plan", "approve", plan, "--withdraw")
    assert repo.json("verify", f"{start}..main", check=False).error["code"] == "PLAN_UNAPPROVED"

    repo.gitext("undo")
    assert (shown(repo, plan)["status"], shown(repo, programme)["slices"][0]["done"]) == ("in-progress", False)
    assert repo.json("worktree", "list").result["worktrees"][0]["plan"] == plan


def test_an_edit_made_while_the_checks_run_voids_the_landing(plain, tmp_path):
    edited = tmp_path / "edited.md"
    command = shlex.join([sys.executable, "-m", "gitext", "plan", "save", str(edited)])
    repo = plain.adopt(f"[checks.slow]\nrun = {json.dumps(f'cd {plain.path} && {command}')}\n")
    start, plan = repo.tip(), ready(repo, fast())
    work = repo.worktree("work", "--plan", plan).commit({"a": "one"})
    edited.write_text(shown(repo, plan)["text"].replace("It works.", "It does more."))

    assert faults(work) == ["PLAN_APPROVAL_VOID"]
    assert repo.tip() == start


def test_the_next_finish_marks_the_plan_of_one_killed_with_its_lander_as_the_branch_moved(plain):
    plain.configure("")
    plan = ready(plain, fast())
    work = plain.worktree("work", "--plan", plan).commit({"a": "one"})
    pid = plain.path / ".git/finish.pid"
    has_moved = '[ "$1" = committed ] && grep -q refs/heads/main'
    killer = f'#!/bin/sh\n{has_moved} && rm "$0" && kill -9 $(cat "{pid}" .git/gitext/locks/lander-*)\nexit 0\n'
    plain.write({".git/hooks/reference-transaction": killer})
    (plain.path / ".git/hooks/reference-transaction").chmod(0o755)

    assert work.run("sh", "-c", 'echo $$ >"$0"; exec git-repo worktree finish', pid, check=False).status == -9
    assert (plain.read("a", "main"), shown(plain, plan)["status"]) == ("one", "in-progress")
    work.finish()
    assert shown(plain, plan)["status"] == "done"


def test_done_that_arrives_before_its_commits_lets_no_dependent_land(plain, tmp_path):
    repo = plain.adopt("[plans]\nrequire = 'always'\n")
    start, remote = repo.tip(), repo.publish(tmp_path / "remote.git")
    remote.gitext("init", "--server")
    first = ready(repo, fast("First"))
    second = ready(repo, fast("Second", depends_on=first))
    repo.worktree("first", "--plan", first).commit({"a": "one"}).finish()
    repo.gitext("sync")
    other = remote.clone(tmp_path / "other")
    other.gitext("sync")
    work = other.worktree("second").commit({"b": "two"})
    assert faults(work) == ["PLAN_REQUIRED"]
    work.gitext("worktree", "tie", "--plan", second)
    assert faults(work) == ["PLAN_DEPENDENCY"]

    third = ready(other, fast("Third"))
    other.worktree("third", "--plan", third).commit({"c": "three"}).finish()
    other.gitext("push")
    assert repo.json("push").result["replayed"] == 1
    other.git("pull", "-q")
    other.gitext("sync")
    work.finish()
    other.gitext("push")

    remote.clone(tmp_path / "ci", "--depth=1").gitext("verify", "HEAD~1..HEAD")
    other.gitext("verify", f"{start}..main")
    other.write({"d": "unplanned"}).git("add", "d")
    other.unguarded("commit", "-qm", "feat: add d")
    assert "No plan is tied" in other.run("git", "push", "--no-verify", check=False).stderr


def test_each_parallel_phase_keeps_to_its_paths_and_the_last_completes_the_plan(repo):
    plan = save(repo, PHASED)
    repo.gitext("plan", "approve", plan)
    assert repo.json("worktree", "add", "x", "--plan", plan, "--phase", "3", check=False).status == 2
    api = repo.worktree("api", "--plan", plan, "--phase", "1").commit({"api/a": "one"})
    web = repo.worktree("web", "--plan", plan, "--phase", "2").commit({"api/b": "two"})
    repo.gitext("plan", "tick", plan, "1", "3")
    api.finish()
    assert (shown(repo, plan)["status"], faults(web)) == ("in-progress", ["PLAN_BOXES_OPEN", "PLAN_PATHS"])

    repo.gitext("plan", "tick", plan, "2")
    web.git("reset", "-q", "--hard", "HEAD~")
    web.commit({"web/b": "two"}).finish()
    assert shown(repo, plan)["status"] == "done"


def test_a_slice_needs_no_plan_of_its_own_and_waits_for_those_before_it(repo):
    programme = save(repo, roadmap("first", "second"))
    repo.gitext("roadmap", "approve", programme)
    first, second = (repo.worktree(n, "--plan", programme, "--slice", n).commit({n: n}) for n in "12")

    assert faults(second) == ["PLAN_DEPENDENCY"]
    first.finish()
    second.finish()
    assert [it["done"] for it in shown(repo, programme)["slices"]] == [True, True]


def test_a_person_declares_a_plan_done_whose_work_came_in_without_finish(repo):
    plan = ready(repo, fast())

    assert (
        repo.json("plan", "done", plan, env={"GITEXT_AGENT": "bot"}, check=False).error["code"] == "AGENT_NOT_ALLOWED"
    )
    assert repo.json("plan", "done", plan).result["status"] == "done"


@pytest.mark.parametrize("method", ["squash", "rebase", "merge"])
def test_the_tie_survives_a_pull_request_and_its_merge(plain, tmp_path, forge, method):
    repo = plain.adopt("workflow = 'pull-request'\n[plans]\nrequire = 'always'\n")
    start, remote = repo.tip(), repo.publish(tmp_path / "remote.git")
    mock, plan = forge(repo, remote, kind="github"), ready(repo, fast(paths="src"))
    work = repo.worktree("work", "--plan", plan).commit({"src/a": "one"}, "feat: a").commit({"src/b": "two"}, "feat: b")
    number = work.finish().result["pull_request"]["number"]
    assert shown(repo, plan)["status"] == "in-progress"
    if method == "squash":
        edit(repo, plan)
        assert work.json("verify", f"{start}..HEAD", check=False).error["code"] == "PLAN_APPROVAL_VOID"
        repo.gitext("plan", "approve", plan)
        work.finish()
        work.commit({"stray": "x"})
        assert work.json("verify", f"{start}..HEAD", check=False).error["code"] == "PLAN_PATHS"
        work.git("reset", "-q", "--hard", "HEAD~")

    mock.merge(number, method=method)
    ci = remote.clone(tmp_path / "ci")
    if method != "rebase":
        ci.gitext("verify", f"{start}..HEAD")
    repo.gitext("worktree", "prune")
    repo.gitext("sync")

    assert shown(repo, plan)["status"] == "done"
    ci.gitext("verify", f"{start}..HEAD")
    assert plan in [record.get("plan") for record in ci.notes("landings", "HEAD") if not record["proposed"]]


@pytest.mark.parametrize(
    ("require", "files", "is_refused"),
    [
        ("off", "ab", False),
        ("multi-file", "a", False),
        ("multi-file", "ab", True),
        ("always", "a", True),
        ("always", "", False),
    ],
)
def test_which_changes_need_a_plan(require, files, is_refused):
    assert bool(judge_unplanned(require, files)) == is_refused


def test_braces_in_a_parallel_phase_are_one_pattern(repo):
    plan = ready(repo, PHASED.replace("parallel: api", "parallel: api/{a,b}.py, docs"))

    repo.worktree("api", "--plan", plan, "--phase", "1").commit({"api/b.py": "one", "docs/b": "two"}).finish()

    assert repo.read("api/b.py", "main") == "one"


def test_a_number_with_a_zero_in_front_names_its_phase_or_slice(repo):
    plan = save(repo, "# Export\n\n## Phase 01: Read\n- [ ] parse\n\n## Phase 02: Write\n- [ ] print\n")
    programme = save(repo, "# All\n\n## Order\n01 [ ] first\n02 [ ] second\n\n## Verify\n03 [ ] it works\n")
    repo.gitext("plan", "approve", plan, programme)
    phase = repo.worktree("phase", "--plan", plan, "--phase", "01").commit({"a": "one"})

    assert phase.json("context").result["steps"] == ["01.1 parse"]
    assert faults(phase) == ["PLAN_BOXES_OPEN"]

    repo.worktree("slice", "--plan", programme, "--slice", "01").commit({"b": "two"}).finish()
    assert [part["done"] for part in shown(repo, programme)["slices"]] == [True, False]


def test_phase_and_slice_zero_are_parts_like_any_other(repo):
    programme = save(repo, "# All\n\n## Order\n0 [ ] first\n1 [ ] second\n\n## Verify\n2 [ ] it works\n")
    text = "# Export\n\n## Phase 0: Read\n- [x] parse\n\n## Phase 1: Write\n- [ ] print\n"
    plan = repo.json("plan", "save", "-", "--roadmap", programme, "--slice", "0", stdin=text).result["id"]
    repo.gitext("plan", "approve", plan, programme)
    first = repo.worktree("first", "--plan", plan, "--phase", "0").commit({"a": "one"})

    first.finish()
    assert shown(repo, plan)["status"] == "in-progress"

    repo.gitext("plan", "tick", plan, "1")
    repo.worktree("second", "--plan", plan, "--phase", "1").commit({"b": "two"}).finish()
    assert [part["done"] for part in shown(repo, programme)["slices"]] == [True, False]
