import pytest

from gitext.plans import shapes, text_edits
from tests.plans.texts import fast, save

STEPS = """\
# Export Implementation Plan

**Goal:** Notes leave as JSON.

### Task 0: Prepare

- [ ] **Step 1: Write the guide**

```markdown
- [ ] a sample
```sh
make
```
Then:
```
make test
```
```

- [X] **Step 2: Commit**

### Task 1: Ship

<!--
- [ ] a template's sample
-->
"""
OPENSPEC = "## 1. Model\n\n- [x] 1.1 Add it\n- [ ] 1.3 Test it\n  - [ ] twice\n\n## 2. Docs\n\n- [~] 2.1 Write\n"
SPEC_KIT = """\
---
description: "Task list"
---
# Tasks: Export
## Phase 1: Setup
- [x] T001 [P] Start
## Phase 2: Work
- [ ] T002 Go on
## Notes
- [P] means parallel
- [a link](x)
### Phase 1 comes first
"""


def read(text):
    return text_edits.reread(shapes.read_free(text.encode())[0])


@pytest.mark.parametrize(
    ("text", "tasks"),
    [
        (STEPS, {"0.1": False, "0.2": True, "1": False}),
        (OPENSPEC, {"1.1": True, "1.3.1": False, "2.1": False}),
        (SPEC_KIT, {"T001": True, "T002": False}),
        ("# A\n1. one\n2. two\n## Risks\n1. none\n", {"1": False, "2": False}),
        ("# A\n## Task 3: a ✅\n## Task 3.5: b\n", {"3": True, "3-5": False}),
        ("# A\n## Now\n### Task 1\n## Later\n### Task 1\n", {"1": False, "2": False}),
        ("# A\n- [ ] first\n## Task 1\n- [ ] 1.1 a\n- [ ] 1.1 b\n", {"2": False, "1.1": False, "1.2": False}),
    ],
    ids=["steps", "openspec", "spec-kit", "list", "inserted", "restarted", "repeated"],
)
def test_tasks_keep_their_authors_numbers_and_each_tick_keeps_the_scope(text, tasks):
    stored = read(text)

    assert {box.number: box.done for box in stored.leaves} == tasks
    assert read(text.replace("\n", "\r\n")) == stored
    for number, done in tasks.items():
        flipped = text_edits.reread(text_edits.set_ticks(stored, [number], done=not done))
        assert {box.number: box.done for box in flipped.leaves} == tasks | {number: not done}
        assert text_edits.scope(flipped) == text_edits.scope(stored)


def test_an_agents_plan_is_saved_as_it_is_then_approved_claimed_ticked_and_landed(repo):
    plan_id = save(repo, STEPS)
    assert save(repo, STEPS) == plan_id
    assert STEPS in repo.gitext("plan", "show", plan_id).stdout
    repo.gitext("plan", "approve", plan_id)
    assert repo.json("next", "--claim", "--owner", "one").result["id"] == plan_id
    worktree = repo.worktree("export", "--plan", plan_id).commit({"export.py": "one"})
    assert worktree.json("context").result["goal"] == "Notes leave as JSON."
    assert "0.1, 1" in str(worktree.finish(check=False).error)

    worktree.gitext("plan", "tick", plan_id, "0", "1")
    worktree.finish()

    shown = repo.json("plan", "show", plan_id).result
    assert (shown["status"], shown["approval"]["state"]) == ("done", "approved")
    assert "### Task 1: Ship [x]" in shown["text"]


def test_a_text_without_tasks_or_with_a_misspelt_key_gets_one_fault(plain):
    for text, problem in [("# A\n## Notes\nSome.\n", "no tasks"), (f"---\npath: src\n---\n{STEPS}", "paths?")]:
        (fault,) = plain.json("plan", "save", "-", stdin=text, check=False).error["fields"]["faults"]
        assert problem in fault["problem"]


def test_a_folder_of_plans_is_imported_once_and_only_real_serials_are_kept(plain):
    plain.write(
        {
            "work/specs/007-export/tasks.md": SPEC_KIT,
            "work/specs/007-export/plan.md": "# Design\n## Phase 0: Research\n",
            "work/changes/404-page/tasks.md": OPENSPEC,
            "work/changes/archive/2025-01-11-old/tasks.md": "- [x] 1.1 All of it\n",
            "work/docs/plans/2026-01-17-steps.md": STEPS,
            "work/docs/plans/2026-01-18-house.md": fast(),
            "work/docs/plans/idea.md": "# An idea\n## Why\nBecause.\n",
        }
    )

    assert len(plain.json("plan", "import", "work").result["skipped"]) == 2

    listed = plain.json("plan", "list", "--all").result["plans"]
    assert {plan["name"]: (plan["serial"], plan["status"], plan["archived"]) for plan in listed} == {
        "export": (7, "ready", False),
        "404-page": (8, "ready", False),
        "old": (9, "done", True),
        "steps": (10, "ready", False),
        "house": (11, "ready", False),
    }
    plain.gitext("plan", "tick", "export", "t002")
    assert len(plain.json("plan", "import", plain.path / "work").result["unchanged"]) == 5


def test_a_plan_whose_id_came_from_its_file_name_alone_is_not_imported_again(plain):
    login = "---\nserial: 1\n---\n# Login\n## Steps\n- [ ] write it\n"
    # A file with workerstack's name gets the id that every file once got.
    plain.write({"a/login.md": login, "b/login.md": "# Other\n## Work\n- [ ] more\n"})
    first = plain.json("plan", "import", "a/login.md").result["imported"][0]["name"]

    again = plain.json("plan", "import", "a/login.md", "b/login.md").result

    assert [entry["name"] for entry in again["unchanged"]] == [first]
    assert [entry["path"] for entry in again["imported"]] == ["b/login.md"]
