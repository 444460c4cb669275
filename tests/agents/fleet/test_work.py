import json
import os
import random
import signal
import time

import pytest

from gitext import job_control
from tests.scratch import Checkout, wait_until

long = pytest.mark.skipif(not os.environ.get("GITEXT_TEST_LONG"), reason="set GITEXT_TEST_LONG")

PRELUDE = """\
name=${GITEXT_PLAN%-*}
cat > "$SEEN/$name-$GITEXT_ATTEMPT"
cmp -s "$GITEXT_BRIEF" "$SEEN/$name-$GITEXT_ATTEMPT" || exit 90
save() { git add --all && git commit -q -m "feat: add $name"; }
await() { until eval "$1"; do sleep 0.02; done; }
"""
WRITE = 'echo "$GITEXT_AGENT" > "$name" && save'


@pytest.fixture
def seen(tmp_path, monkeypatch):
    """Where each worker leaves a copy of its brief."""
    (tmp_path / "seen").mkdir()
    monkeypatch.setenv("SEEN", str(tmp_path / "seen"))
    return tmp_path / "seen"


def add_plan(repo, title, *options):
    return repo.json("plan", "add", title, "--approve", *options).result["id"]


def words(script, *options):
    return ["work", *options, "--", "sh", "-c", PRELUDE + script]


def list_events(outcome, plan):
    events = map(json.loads, outcome.stdout.splitlines())
    return [event["event"] for event in events if event.get("plan") == plan]


def read_status(repo, plan):
    return repo.json("context", plan).result["status"]


def test_one_slot_goes_on_while_a_branch_lands_and_a_dependent_sees_its_work(plain, seen):
    # The first landing cannot end until the second worker has started.
    repo = plain.adopt(f'[checks.test]\nrun = "until [ -e {seen}/second-1 ]; do sleep 0.02; done"\n')
    first = add_plan(repo, "first")
    add_plan(repo, "second")
    third = add_plan(repo, "third", "--after", first)

    outcome = repo.gitext(*words(f'[ "$name" != third ] || [ -e first ] && {WRITE}', "--events"))

    assert list_events(outcome, third) == ["claimed", "started", "exited", "landed"]
    assert [repo.read(name, "main") for name in ("first", "second", "third")] == ["worker\n"] * 3
    assert "# third\n" in (seen / "third-1").read_text()
    assert repo.json("worktree", "list").result["worktrees"] == []


def test_each_fault_is_the_next_brief_and_a_blocked_plan_keeps_its_work_until_it_is_named(plain, seen):
    repo = plain.adopt('[checks.test]\nrun = "! grep -r wrong draft"\n')
    plan = add_plan(repo, "draft")
    script = """case $GITEXT_ATTEMPT in
        1) ;;
        2) echo wrong > draft ;;
        3) save; echo out of credit; exit 7 ;;
    esac"""

    blocked = repo.json(*words(script, "--attempts", "4"), check=False)

    assert "error: The worker made no commit." in (seen / "draft-2").read_text()
    assert "uncommitted changes in draft" in (seen / "draft-3").read_text()
    assert "error: The worker exited with status 7.\n  out of credit\n" in (seen / "draft-4").read_text()
    (entry,) = blocked.error["fields"]["blocked"]
    assert (blocked.status, entry["error"]["code"]) == (1, "CHECK_FAILED")
    context = repo.json("context", plan).result
    assert (context["status"], context["claim"]) == ("blocked", None)
    assert "The check test failed" in context["notes"][0]
    assert Checkout(context["worktree"]).read("draft") == "wrong\n"

    assert f"work {plan} -- sh -c '" in blocked.error["remediation"]
    assert f"work {plan} --agent HOST" in repo.gitext("status").stdout
    assert f"work {plan} -- sh -c true" in repo.gitext("work", "--", "sh", "-c", "true").stdout

    repo.gitext(*words("[ -e draft ] && echo right > draft && save", plan))

    assert repo.read("draft", "main") == "right\n"


def test_a_conflict_is_put_in_the_worktree_even_when_the_other_worker_lands_by_itself(repo, seen):
    add_plan(repo, "quick")
    slow = add_plan(repo, "slow")
    script = """case $name-$GITEXT_ATTEMPT in
        quick-1) await '[ -e "$SEEN/slow-1" ]'; echo quick > README.md; save; git-repo worktree finish ;;
        slow-1) echo slow > README.md; save; await 'git show main:README.md | grep -q quick' ;;
        slow-2) grep -q '<<<<<<<' README.md && echo both > README.md ;;
    esac"""

    result = repo.json(*words(script, "-n", "2")).result

    assert sorted((entry["title"], entry["attempt"]) for entry in result["landed"]) == [("quick", 1), ("slow", 2)]
    assert "both changed README.md" in (seen / "slow-2").read_text()
    assert (repo.read("README.md", "main"), read_status(repo, slow)) == ("both\n", "done")


def test_a_worker_that_outlives_a_killed_work_is_awaited_and_never_gets_company(repo, seen, jobs):
    plan = add_plan(repo, "steady")
    script = f"""echo started >> "$SEEN/starts"; await '[ -e "$SEEN/go" ]'; {WRITE}"""
    killed = jobs.start(repo, *words(script))
    wait_until((seen / "starts").exists)
    killed.process.kill()
    killed.wait(check=False)

    again = jobs.start(repo, *words(script, "--events"))
    assert json.loads(again.process.stdout.readline())["event"] == "resumed"
    (seen / "go").touch()
    again.wait()

    assert (seen / "starts").read_text() == "started\n"
    assert read_status(repo, plan) == "done"


def test_ctrl_c_and_the_time_limit_end_the_whole_group_and_lose_nothing(repo, seen, jobs):
    plan = add_plan(repo, "endless")
    script = 'echo line >> draft; sleep 600 & echo $! > "$SEEN/new"; mv "$SEEN/new" "$SEEN/child"; wait'
    running = jobs.start(repo, *words(script))
    wait_until((seen / "child").exists)

    running.signal(signal.SIGINT)

    assert running.wait(check=False).status == 130
    assert not job_control.is_alive(int((seen / "child").read_text()))

    (entry,) = repo.json(*words(script, "--timeout", "0.5", "--attempts", "1"), check=False).error["fields"]["blocked"]

    assert (entry["attempt"], entry["error"]["fields"]["how"]) == (1, "timed-out")
    assert not job_control.is_alive(int((seen / "child").read_text()))
    assert Checkout(repo.json("context", plan).result["worktree"]).read("draft") == "line\nline\n"


@pytest.mark.parametrize(
    ("arguments", "code"),
    [([], "USAGE"), (["--", "no-such-program"], "COMMAND_NOT_RUN"), (["7", "--", "true"], "PLAN_UNKNOWN")],
)
def test_bad_words_are_refused_before_anything_is_claimed(plain, arguments, code):
    assert plain.json("work", *arguments, check=False).error["code"] == code


@long
def test_work_that_is_killed_again_and_again_does_each_plan_once(plain, seen, jobs):
    repo = plain.adopt('[checks.test]\nrun = "true"\n')
    names = [f"part{number}" for number in range(6)]
    plans = [add_plan(repo, name) for name in names[:-1]]
    add_plan(repo, names[-1], "--after", plans[0])
    arguments = words(f'echo $name >> "$SEEN/starts"; {WRITE}', "-n", "2", "--events")
    pauses = random.Random(0)

    for _ in range(12):
        killed = jobs.start(repo, *arguments)
        killed.process.stdout.readline()
        time.sleep(pauses.uniform(0, 0.2))
        killed.process.kill()
        killed.wait(check=False)
    repo.gitext(*arguments)

    assert sorted((seen / "starts").read_text().split()) == names
    assert sorted(repo.subjects("main")[-6:]) == [f"feat: add {name}" for name in names]
    assert repo.json("worktree", "list").result["worktrees"] == []
    assert repo.json("claim", "list").result["claims"] == []


@long
def test_follow_takes_a_later_plan_and_renews_its_claim(plain, seen, jobs):
    repo = plain.adopt("[claims]\nlease = 2\n")
    following = jobs.start(repo, *words(f"sleep 3; git-repo claim list --json > $SEEN/claims; {WRITE}", "--follow"))

    plan = add_plan(repo, "late")
    wait_until(lambda: read_status(repo, plan) == "done")
    following.signal(signal.SIGINT)

    assert following.wait(check=False).status == 130
    (claim,) = json.loads((seen / "claims").read_text())["result"]["claims"]
    assert claim["expires"] > claim["taken"] + 3


@long
def test_an_agent_that_delivers_nothing_does_not_get_the_whole_backlog_blocked(repo, seen):
    plans = [add_plan(repo, f"part{number}") for number in range(7)]

    stopped = repo.json(*words("sleep 0.5; exit 1", "--attempts", "1"), check=False)

    assert (stopped.status, stopped.error["code"]) == (1, "WORKER_FAILED")
    assert f"work {' '.join(plans[:3])} " in stopped.error["remediation"]
    assert repo.json("next").result["ready"][-1]["id"] == plans[-1]


def test_a_plan_that_is_not_ready_comes_with_the_command_that_readies_it(plain):
    plan = plain.json("plan", "add", "unapproved").result["id"]

    assert f"plan approve {plan}\n" in plain.gitext("work", "--", "true").stdout

    plain.gitext("plan", "archive", plan)

    assert plain.json("work", plan, "--", "true", check=False).error["remediation"].endswith(f"plan restore {plan}")


@long
def test_a_failing_setup_stops_the_run_and_blocks_no_plan(plain, seen):
    repo = plain.adopt('[worktree]\nsetup = "false"\n')
    plans = [add_plan(repo, "first"), add_plan(repo, "second")]

    assert repo.json(*words(WRITE), check=False).error["code"] == "SETUP_FAILED"
    assert [entry["id"] for entry in repo.json("next").result["ready"]] == plans


@long
def test_a_branch_that_waits_on_a_person_costs_no_attempt_and_lands_in_the_next_run(repo, seen):
    plan = add_plan(repo, "patient")
    widen = 'git-repo plan show "$GITEXT_PLAN" | sed "s/^# patient/# wider/" > "$SEEN/plan.md"'
    script = f'{widen}; git-repo plan save "$SEEN/plan.md" --id "$GITEXT_PLAN"; {WRITE}'

    (held,) = repo.json(*words(script)).result["held"]
    repo.gitext("plan", "approve", plan)
    (landed,) = repo.json(*words("false")).result["landed"]

    assert (held["error"]["code"], landed["attempt"]) == ("PLAN_APPROVAL_VOID", 1)


@long
def test_in_review_a_rejection_is_the_next_brief_and_an_approval_lands_by_itself(plain, seen, jobs):
    repo = plain.adopt("[verify]\nverdicts = 'non-author'\nsigned_verdicts = false\n")
    plan = add_plan(repo, "judged")
    reviewer = {"GIT_AUTHOR_EMAIL": "reviewer@example.com", "GIT_COMMITTER_EMAIL": "reviewer@example.com"}
    # Only a commit that is dated after a rejection answers it, and git counts whole seconds.
    script = 'sleep 1; echo "$GITEXT_ATTEMPT" > "$name" && save'

    (held,) = repo.json(*words(script)).result["held"]
    repo.gitext("verdict", "reject", plan, "--note", "It needs a test", env=reviewer)
    (held_again,) = repo.json(*words(script)).result["held"]

    assert (held["error"]["code"], held["attempt"], held_again["attempt"]) == ("AWAITING_REVIEW", 1, 2)
    assert "It needs a test" in (seen / "judged-2").read_text()

    following = jobs.start(repo, *words(script, "--follow", "--events"))
    events = (json.loads(line)["event"] for line in iter(following.process.stdout.readline, None))
    assert [next(events), next(events)] == ["resumed", "held"]
    repo.gitext("verdict", "approve", plan, env=reviewer)
    assert next(events) == "landed"
    following.signal(signal.SIGINT)
    following.wait(check=False)

    assert repo.read("judged", "main") == "2\n"
    assert repo.json("worktree", "list").result["worktrees"] == []


@long
def test_two_clones_share_a_backlog_and_do_each_plan_once(repo, seen, jobs, tmp_path):
    remote = repo.publish(tmp_path / "remote.git")
    parts = [add_plan(repo, f"part{number}") for number in range(4)]
    add_plan(repo, "whole", *(word for part in parts for word in ("--after", part)))
    repo.gitext("sync")
    other = remote.clone(tmp_path / "other")
    other.gitext("init")
    # Each clone has one slot, so neither can go on until the other has taken a plan.
    script = f"""echo $name >> "$SEEN/starts"; await '[ $(wc -l < "$SEEN/starts") -gt 1 ]'; {WRITE}"""

    for running in [jobs.start(clone, *words(script, "--push")) for clone in (repo, other)]:
        running.wait()

    names = ["part0", "part1", "part2", "part3", "whole"]
    assert sorted((seen / "starts").read_text().split()) == names
    assert set(names) <= set(remote.git("ls-tree", "--name-only", "main").split())
