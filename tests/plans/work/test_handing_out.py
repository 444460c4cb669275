import json

import pytest

from gitext.plans.work import given_up
from gitext.plans.work.context import context, to_markdown
from gitext.project import overlap
from gitext.value import as_data
from tests.plans import texts
from tests.plans.work.backlog import approved, holders, second_clone


def test_next_graph_and_status_say_what_is_ready_and_what_holds_up_the_rest(repo):
    lone = approved(repo, "Lone")
    base = approved(repo, 'The "base"')
    top = approved(repo, "Top", depends_on=f"[{base}]")
    fresh = texts.save(repo, texts.fast("Fresh"))

    ranked = repo.json("next").result

    assert [entry["id"] for entry in ranked["ready"]] == [base, lone]
    assert {it["id"]: it["blockers"][0]["code"] for it in ranked["waiting"]} == {top: "dependency", fresh: "unapproved"}
    assert [it["command"] for it in repo.json("status").result["waiting"]] == [f"git repo plan approve {fresh}"]
    assert repo.json("graph").result["edges"] == [{"type": "depends_on", "source": top, "target": base}]
    drawn = repo.gitext("graph", "--format", "mermaid").stdout.splitlines()
    assert {'  n1["The #34;base#34; (ready)"]', "  n1 --> n2"} < set(drawn)
    streamed = [json.loads(line)["record"] for line in repo.gitext("graph", "--format", "jsonl").stdout.splitlines()]
    assert streamed == ["meta", *["node"] * 4, "edge", "end"]
    assert repo.json("next", "--claim", "--dry-run").result["id"] == base
    assert holders(repo) == {}


def test_a_cycle_that_two_clones_made_between_them_is_refused_by_name(repo, tmp_path):
    first, second = approved(repo, "First"), approved(repo, "Second")
    _, other = second_clone(repo, tmp_path)
    texts.save(repo, texts.fast("First", depends_on=f"[{second}]"), "--id", first)
    texts.save(other, texts.fast("Second", depends_on=f"[{first}]"), "--id", second)
    for clone in (repo, other):
        clone.gitext("sync")

    assert set(other.json("graph", check=False).error["fields"]["cycle"]) == {first, second}


def test_a_handoff_brings_its_claim_commits_and_journal_to_another_clone(repo, tmp_path):
    plan = approved(repo, "Export", paths='["src/**"]')
    _, other = second_clone(repo, tmp_path)
    repo.gitext("next", "--claim", "--owner", "first")
    worktree = repo.worktree("export", "--plan", plan).commit({"src/a.py": "one"}, "feat: a private message")
    worktree.gitext("plan", "note", plan, "Stream the rows", "--as", "decision", "--step", "1")
    assert worktree.json("context").result["next"].endswith(f"plan tick {plan} 1")
    assert repo.json("plan", "journal", plan).result["work"]["files"] == ["src/a.py"]
    assert other.json("pickup", "--owner", "second", check=False).error["code"] == "NO_HANDOFF"

    worktree.run("sh", "-c", worktree.json("handoff", "-m", "The tests are next").result["share"])
    brief = other.json("pickup", "--owner", "second").result
    assert (brief["next_argv"], brief["next_cwd"]) == (["sh", "-c", brief["next"]], str(other.path))
    other.run("sh", "-c", brief["next"])

    assert (brief["handoff"], brief["notes"]) == ("The tests are next", ["decision: Stream the rows"])
    assert other.read(f".worktrees/{plan}/src/a.py") == "one"
    assert repo.json("pickup", plan, "--owner", "third", check=False).error["code"] == "CLAIM_HELD"
    assert holders(repo) == {plan: "second"}
    assert "private" not in repo.git("log", "--patch", "refs/notes/repo/journal")


@pytest.mark.parametrize("limit", [1000, 6000])
def test_context_keeps_its_bound_and_its_next_command(plain, project, limit):
    plan = approved(plain, "Große Änderung", paths=json.dumps([f"src/{'é' * 80}{number}/**" for number in range(60)]))

    found = context(project, plan, limit=limit)

    assert found.truncated
    assert plan in found.next
    assert max(len(json.dumps(as_data(found))), len(to_markdown(found).encode())) <= limit


def test_the_index_of_patterns_agrees_with_comparing_each_pair():
    patterns = ["src", "./src/a.py", "src/*.py", "src/a*/x", "srcs/**", "**/b.py", "{a,b}/c", "docs/", "!src", "*.md"]

    for one in patterns:
        for other in patterns:
            indexed = overlap.OverlapIndex({"live": [one]}).first_overlapping([other])
            assert bool(indexed) == bool(overlap.first_overlap([one], [other])), (one, other)


def test_context_in_the_worktree_of_a_phase_keeps_to_that_phase(repo):
    steps = "- [ ] parse (parallel: src/cli.py)\n- [ ] print (parallel: src/json.py)"
    plan = texts.save(repo, texts.fast(paths='["src/**"]').replace("- [ ] write it", steps))
    repo.gitext("lessons", "add", "escape", "--title=Escape", "--paths=src/*.py", "--mistake=Raw", "--fix=Quote it")
    worktree = repo.worktree("printing", "--plan", plan, "--phase", "2")
    assert worktree.json("context").result["next"].endswith(f"plan approve {plan}")
    repo.gitext("plan", "approve", plan)

    found = worktree.json("context").result

    assert (found["paths"], found["within"]) == (["src/**"], ["src/json.py"])
    assert found["lessons"] == ["escape: Escape. Quote it"]
    assert found["next"].endswith(f"plan tick {plan} 2")


def test_handing_on_without_the_branch_is_shared_without_pushing_it(repo, tmp_path):
    plan = approved(repo, "Export")
    _, other = second_clone(repo, tmp_path)
    worktree = repo.worktree("export", "--plan", plan).commit({"a.py": "one"})
    worktree.run("sh", "-c", worktree.json("handoff", "-m", "The tests are next").result["share"])
    other.gitext("pickup", "--owner", "second")

    other.run("sh", "-c", other.json("handoff", plan, "-m", "I had no time").result["share"])

    assert repo.json("pickup", "--owner", "third").result["handoff"] == "I had no time"


def test_a_step_with_a_host_to_choose_is_not_given_to_a_program(plain, project):
    plan = approved(plain, "Export", status="blocked")
    plain.gitext("plan", "note", plan, f"{given_up.NOTE_OPENING} 3 attempts.")

    found = context(project, plan)

    assert found.next.endswith("--agent HOST")
    assert (found.next_argv, found.next_cwd) == (None, None)
