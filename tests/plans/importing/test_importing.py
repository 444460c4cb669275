from tests.plans.texts import fast, save
from tests.scratch import Checkout

LESSON = f"""\ufeff---
name: plan-forks
paths: ["src/**"]
hits: 7
last-hit: 2026-11-01
evidence: ["plan 16", "plan 2"]
owner: tools
---

# Rewrites fork serials

A paragraph under the title.

## Mistake
{"long " * 100}end

## Fix
```
## not a heading
```

## See also
More.
""".replace("\n", "\r\n")

OLD_PLAN = f"""---
serial: 0001
name: types
status: done   # finished
reviews: 3
created: 2026-08-26
source: {"x" * 130}
commit: feat(auth): add types
---
# types
## Goal
Types.
## Steps
1 [x] Write
1.1 [X] write them
## Verify
2 [x] run
"""
OLD_ROADMAP = """---
serial: 7
status: in-progress
---
# auth
## Goal
All of auth.
## Order
1 [x] Title: types
   Goal: Have types.
   Location: /home/me/app/.repo/plans/0001-types.md
2 [ ] Title: login
   Location: .repo/plans-fast/7-login-20260826T143000Z.md
## Verify
3 [ ] works
"""


def plans(checkout):
    listed = (checkout.json(group, "list", "--all").result["plans"] for group in ("plan", "roadmap"))
    return {it["name"]: it for found in listed for it in found}


def stored(checkout):
    return checkout.git("for-each-ref", "refs/repo/")


def test_a_workerstack_folder_is_imported_whole_or_not_at_all_and_only_once(plain):
    save(plain, fast("Own"))
    before = stored(plain)
    plain.write(
        {
            ".repo/plans/0001-types.md": OLD_PLAN,
            ".repo/plans-fast/7-login-20260826T143000Z.md": fast("login", status="in-progress"),
            ".repo/roadmaps/7-auth-20260826T143000Z.md": OLD_ROADMAP,
            ".repo/lessons/plan-forks.md": LESSON,
            ".repo/lessons/INDEX.md": "- generated",
        }
    )
    bad = {
        ".repo/plans/2-alias.md": fast(paths="&a [b]"),
        ".repo/plans/3-huge.md": "x" * (2 << 20),
        ".repo/lessons/twice.md": "---\nhits: 1\nhits: 2\n---\n# T\n",
        ".repo/lessons/outside.md": "---\npaths: [../x]\n---\n# T\n",
    }
    refused = plain.write(bad).json("lessons", "import", ".repo", check=False).error
    assert {it["path"] for it in refused["fields"]["faults"]} == set(bad)
    plain.write(dict.fromkeys(bad)).gitext("lessons", "import", ".repo", "--dry-run")
    assert stored(plain) == before

    assert [it["path"] for it in plain.json("lessons", "import", ".repo").result["skipped"]] == [
        ".repo/lessons/INDEX.md"
    ]
    found = plans(plain)
    facts = {name: (it["serial"], it["status"], it["open_boxes"]) for name, it in found.items() if name != "own"}
    assert facts == {"types": (8, "done", 0), "login": (7, "in-progress", 2), "auth": (9, "in-progress", 2)}
    assert [it["location"] for it in found["auth"]["slices"]] == [found["types"]["id"], found["login"]["id"]]
    assert "x" * 130 in plain.gitext("plan", "show", "types").stdout
    assert plain.git("for-each-ref", "refs/notes/") == ""

    plain.gitext("plan", "tick", "login", "1")
    after = stored(plain)
    assert len(plain.json("lessons", "import", ".repo").result["unchanged"]) == 4
    plain.write({".repo/plans/0001-types.md": OLD_PLAN.replace("Types.", "Other.")})
    assert "differs" in plain.json("plan", "import", ".repo/plans").result["skipped"][0]["note"]
    assert stored(plain) == after


def test_a_lesson_keeps_all_its_text_through_import_and_export(plain, tmp_path):
    plain.write({"plan-forks.md": LESSON}).gitext("lessons", "import", "plan-forks.md")
    plain.gitext("lessons", "hit", "plan-forks", "--evidence", "plan 16")
    plain.gitext("lessons", "export")

    exported = plain.read(".repo/lessons/plan-forks.md")
    assert all(line in exported for line in [*LESSON.splitlines()[8:], "hits: 7", "2026-11-01", "owner: tools"])
    other = Checkout.create(tmp_path / "other")
    other.gitext("lessons", "import", plain.path / ".repo")
    assert other.gitext("lessons", "show", "plan-forks").stdout == exported

    plain.write({".repo/lessons/plan-forks.md": exported + "My note.\n"})
    assert plain.json("lessons", "export", check=False).error["code"] == "EXPORT_WOULD_OVERWRITE"
    plain.gitext("lessons", "rm", "plan-forks")
    assert "removed" in plain.json("lessons", "import", "plan-forks.md").result["skipped"][0]["note"]


def test_an_agency_workbase_keeps_its_dependencies_tickets_statuses_and_prose(plain):
    epic = "---\nticketUrl: https://example.com/1\n"
    epic += "tasks:\n- id: api\n- id: ui\n  dependsOn: [api]\n- id: copy\n---\nAll.\n"
    plain.write(
        {
            "base/epics/shop/EPIC.md": epic,
            "base/tasks/api/TASK.md": "---\nepic: shop\nphases:\n- id: db\n- id: web\n  dependsOn: [db]\n---\n",
            "base/tasks/api/phases/db/PHASE.md": "---\nstatus: done\npr: null\nbranch: task/db\n---\n# DB\n",
            "base/tasks/api/phases/web/PHASE.md": "---\nstatus: working\n---\n",
            "base/tasks/ui/TASK.md": "---\nepic: shop\ndescription: Draw it.\n---\n# UI\n## Steps\nFirst.\n- [x] a\n",
            "base/tasks/copy/TASK.md": "---\nepic: shop\nstatus: dropped\n---\n",
        }
    )
    plain.write({"base/epics/shop/EPIC.md": epic.replace("- id: api", "- id: api\n  dependsOn: [ui]")})
    assert plain.json("plan", "import", "base", check=False).error["code"] == "PLAN_CYCLE"

    plain.write({"base/epics/shop/EPIC.md": epic}).gitext("plan", "import", "base/tasks/ui/TASK.md")

    found = plans(plain)
    assert found["ui"]["depends_on"] == [found["api-db"]["id"], found["api-web"]["id"]]
    assert found["api-web"]["ticket"] == "https://example.com/1"
    assert [found[it]["status"] for it in ("api-db", "api-web", "ui")] == ["done", "in-progress", "ready"]
    assert (found["copy"]["archived"], found["copy"]["depends_on"]) == (True, [])
    assert [(it["done"], it["location"]) for it in found["api"]["slices"]] == [
        (True, found["api-db"]["id"]),
        (False, found["api-web"]["id"]),
    ]
    text = plain.gitext("plan", "show", "ui").stdout
    assert all(part in text for part in ("Draw it.", "### Steps\nFirst.", "[x] a"))
    assert save(plain, text.replace("Draw", "Paint")) == found["ui"]["id"]
    assert len(plain.json("plan", "import", "base").result["unchanged"]) == 6
