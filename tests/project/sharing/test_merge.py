import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from gitext.git.refs import RefUpdate
from gitext.plans.merge import merge_file, record_sync
from gitext.project.records import store
from gitext.project.sharing.erasure import lost_records
from gitext.project.sharing.merge import merge_tips
from gitext.project.sharing.record_sync import RecordSync
from tests.project.sharing.team import NOTES

PLAN = "refs/repo/plans/parser"


@pytest.mark.parametrize("seed", [1, 2])
def test_clones_that_write_and_sync_at_once_in_any_order_converge_with_nothing_lost(remote, member, tmp_path, seed):
    chance = random.Random(seed)
    clones = [member(remote.clone(tmp_path / f"clone-{number}")) for number in range(4)]
    # Each clone also has a second process at work in it.
    workers = [*clones, *map(member, clones)]
    subjects = [chance.randbytes(len(remote.head) // 2).hex() for _ in range(3)]
    standing, logged = set(), set()

    def act(worker, action, name, subject):
        if action == "record":
            worker.record(name, subject)
            standing.add(name)
        elif action == "withdraw":
            store.append(worker.project, [], withdraw=[worker.record(name, subject)])
        else:
            with worker.project.lock("records"):
                log = worker.project.repo.read_file(PLAN, "log.jsonl") or b""
                worker.edit(PLAN, {"log.jsonl": log + f"{name}\n".encode(), "plan.md": name.encode()})
            logged.add(name)

    def work(worker, step, exchange):
        act(worker, *step)
        if exchange:
            exchange(worker.project)

    for turn in range(4):
        with ThreadPoolExecutor(len(workers)) as pool:
            running = []
            for number, worker in enumerate(chance.sample(workers, 6)):
                action = chance.choice(["record", "record", "withdraw", "document"])
                exchange = chance.choice(
                    [record_sync.sync, record_sync.sync, record_sync.share, record_sync.fetch, None]
                )
                running.append(
                    pool.submit(work, worker, (action, f"{turn}-{number}", chance.choice(subjects)), exchange)
                )
        for job in running:
            job.result()
        if turn == 1:
            remote.git("update-ref", "-d", chance.choice([NOTES, PLAN]))
    for clone in [*clones, *clones]:
        record_sync.sync(clone.project)

    for clone in clones:
        assert clone.record_refs() == remote.record_refs()
        assert clone.reasons(*subjects) == standing
    assert set(remote.files(PLAN)["log.jsonl"].decode().split()) == logged
    last = record_sync.sync(clones[0].project)
    assert last.received == last.sent == ()


def diverge(clone, base, older, newer):
    start = clone.edit(PLAN, base, when=1)
    clone.git("update-ref", "refs/repo/other", start)
    return clone.edit(PLAN, older, when=2), clone.edit("refs/repo/other", newer, when=3)


def test_documents_merge_three_ways_to_the_same_commit_from_either_side(first):
    older, newer = diverge(
        first,
        base={"log.jsonl": b"1\n", "both": b"base", "one": b"base", "gone": b"base", "edited": b"base"},
        older={"log.jsonl": b"1\n2\n", "both": b"older", "one": b"older", "gone": None, "edited": b"older", "x": b""},
        newer={"log.jsonl": b"3\n", "both": b"newer", "edited": None, "x/inner": b"newer"},
    )

    merge = merge_tips(first.project.repo, PLAN, older, newer, merge_file)

    assert merge_tips(first.project.repo, PLAN, newer, older, merge_file) == merge
    assert set(first.git("rev-parse", f"{merge}^@").split()) == {older, newer}
    expected = {"log.jsonl": b"3\n1\n2\n", "both": b"newer", "one": b"older", "edited": b"older", "x/inner": b"newer"}
    assert first.files(merge) == expected


def all_three(*, path, base, winner, loser):
    return b" ".join([path.encode(), base, winner, loser])


def test_a_feature_can_settle_its_own_conflicts(first):
    tips = diverge(first, {"plan": b"base"}, {"plan": b"older"}, {"plan": b"newer"})

    assert first.files(merge_tips(first.project.repo, PLAN, *tips, all_three)) == {"plan": b"plan base newer older"}


def test_a_fetch_that_cannot_merge_plans_leaves_a_diverged_one_for_the_next_that_can(first, second):
    first.edit(PLAN, {"notes": b"base"})
    record_sync.sync(first.project)
    record_sync.sync(second.project)
    first.edit(PLAN, {"notes": b"first"}, when=2)
    ours = second.edit(PLAN, {"notes": b"second"}, when=3)
    first.record("shared")
    record_sync.sync(first.project)

    RecordSync(merge_plan=None).fetch(second.project)

    assert second.reasons() == {"shared"}
    assert second.tip(PLAN) == ours

    RecordSync(merge_plan=all_three).fetch(second.project)

    assert second.files(PLAN) == {"notes": b"notes base second first"}


def test_clones_that_fetch_from_each_other_make_the_same_merge(first, second):
    first.record("first")
    second.record("second")
    before = first.tip(NOTES)
    record_sync.fetch(first.project, str(second.path))
    merge = first.tip(NOTES)
    first.git("update-ref", NOTES, before)

    record_sync.fetch(second.project, str(first.path))

    assert second.tip(NOTES) == merge


def test_only_an_update_that_erases_something_loses_records(first):
    subject = first.head
    start = first.edit(NOTES, {subject: b"one\ntwo\n"})
    moved = first.edit(NOTES, {subject: None, f"{subject[:2]}/{subject[2:]}": b"three\ntwo\none\n"})
    erased = first.edit(NOTES, {f"{subject[:2]}/{subject[2:]}": b"one\n"})

    def lost(ref, old, new):
        return lost_records(first.project, RefUpdate(ref=ref, old=old, new=new))

    assert lost(NOTES, None, start) == lost(NOTES, start, moved) == lost(PLAN, start, erased) == []
    assert lost("refs/repo/$hostile", start, None) == lost("refs/notes/commits", start, None) == []
    assert lost(NOTES, moved, erased) == [f"2 records on {subject[:12]} in {NOTES}"]
    assert lost(NOTES, start, None) == lost(NOTES, start, first.tip("HEAD^{tree}")) == [f"everything in {NOTES}"]
    assert lost(PLAN, erased, start) == [f"the history of {PLAN} up to {erased[:12]}"]
