"""A roadmap's whole life, across two clones."""

from tests.plans import texts
from tests.plans.work.backlog import holders, race, second_clone

ROADMAP = texts.roadmap("The store (parallel: store/)", "The command (parallel: command/)", "The manual")


def slice_plan(name):
    return texts.FULL.replace("A short title", f"Build the {name}").replace("paths: []", f'paths: ["{name}/**"]')


def sync(*clones):
    for clone in clones:
        clone.gitext("sync")


def begin(clone, name, plan):
    worktree = clone.worktree(name, "--plan", plan).commit({f"{name}/code.py": "pass\n"}, f"feat: build the {name}")
    worktree.gitext("plan", "tick", plan, "1", "2")
    return worktree


def land(clone, name):
    clone.git("pull", "-q", "--ff-only")
    clone.finish(name)
    clone.gitext("push", "--no-wait")
    sync(clone)


def test_a_roadmap_is_approved_claimed_landed_in_order_and_verified_across_two_clones(plain, tmp_path):
    first = plain.adopt('[checks.test]\nrun = "true"\n')
    remote, second = second_clone(first, tmp_path)
    start = first.tip()
    roadmap = first.json("roadmap", "save", "-", stdin=ROADMAP).result["id"]
    store, command, manual = plans = [
        texts.save(first, slice_plan(name), "--roadmap", roadmap, "--slice", number)
        for number, name in enumerate(("store", "command", "manual"), 1)
    ]
    sync(first, second)
    for plan in plans:
        second.gitext("plan", "review", plan)
        second.gitext("plan", "approve", plan)
    sync(second)

    # Four workers race for the two parallel slices. The third slice waits for both.
    clones = [first, second, first, second]
    outcomes = race(*clones)
    winners = {it.result["id"]: clone for it, clone in zip(outcomes, clones, strict=True) if it.status == 0}
    assert sorted(outcome.status for outcome in outcomes) == [0, 0, 3, 3]
    assert winners.keys() == {store, command}
    sync(first, second)
    assert holders(first) == holders(second)
    begin(winners[store], "store", store)
    begin(winners[command], "command", command)

    # An edit voids one approval, until the second clone gives it again.
    editor = winners[command]
    texts.save(editor, editor.gitext("plan", "show", command).stdout.replace("who needs it", "scripts need it"))
    assert editor.finish("command", check=False).status == 1
    assert [waiting["plan"] for waiting in editor.json("status").result["waiting"]] == [command]
    sync(editor, second)
    second.gitext("plan", "approve", command)
    sync(second, first)

    land(winners[store], "store")
    assert first.json("next", "--claim", "--owner", "last", check=False).status == 3
    land(winners[command], "command")
    first.git("pull", "-q", "--ff-only")
    assert first.json("next", "--claim", "--owner", "last").result["id"] == manual
    begin(first, "manual", manual)
    land(first, "manual")

    auditor = remote.clone(tmp_path / "auditor")
    auditor.gitext("verify", f"{start}..main")
    assert auditor.subjects(f"{start}..main") == [f"feat: build the {name}" for name in ("store", "command", "manual")]
    assert [plan["status"] for plan in auditor.json("plan", "list").result["plans"]] == ["done"] * 3
    assert [step["done"] for step in auditor.json("roadmap", "show", roadmap).result["steps"]][:3] == [True] * 3
    assert auditor.json("plan", "journal", store).result["work"]["files"] == ["store/code.py"]
    assert holders(auditor) == {}
