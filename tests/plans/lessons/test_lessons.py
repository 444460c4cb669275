import json

from gitext.git import fast_import, refs
from gitext.plans.lessons import store
from gitext.plans.lessons.model import REF
from tests.plans.texts import FULL, fast, save


def add(checkout, slug, glob="src/**", *options, title="Mind the cache", **settings):
    words = ("--title", title, "--paths", glob, "--mistake", "It was stale.", "--fix", "Clear it.")
    return checkout.json("lessons", "add", slug, *words, *options, **settings)


def hits(checkout):
    return {it["slug"]: it["hits"] for it in checkout.json("lessons", "list").result["lessons"]}


def test_lessons_are_added_counted_matched_and_checked(plain):
    plain.commit({"src/a.py": ""})
    add(plain, "cache")
    add(plain, "wide", "**/*.py")
    racing = [plain.start("git-repo", "lessons", "hit", "wide", "--evidence", it) for it in ("p 1", "P  1", "p 2")]
    for each in racing:
        each.wait()
    add(plain, "gone", "old/*")

    matched = plain.run("sh", "-c", "cd src && git-repo lessons match a.py --json").result["lessons"]
    assert [(it["slug"], it["hits"]) for it in matched] == [("wide", 3), ("cache", 1)]
    checked = plain.json("lessons", "check", check=False)
    assert checked.status == 1
    assert [(it["slug"], it["kind"]) for it in checked.result["findings"]] == [
        ("wide", "repeated"),
        ("gone", "unmatched"),
    ]
    assert add(plain, "wide", title="Other", check=False).error["code"] == "LESSON_EXISTS"
    assert add(plain, "wide", "src", "--replace", title="Other").result["hits"] == 3
    assert [it["slug"] for it in plain.json("lessons", "search", "OTHER", "stale").result["lessons"]] == ["wide"]

    tip = plain.tip(REF)
    assert len(add(plain, "../x", "{..,a}/b", title="t" * 73, check=False).error["fields"]["faults"]) == 3
    assert plain.json("lessons", "hit", "nope", "--evidence", "e", check=False).error["code"] == "LESSON_UNKNOWN"
    assert plain.json("lessons", "match", "../x", check=False).error["code"] == "PATH_OUTSIDE"
    plain.gitext("lessons", "rm", "wide", "--dry-run")
    assert plain.tip(REF) == tip


def test_clones_count_each_hit_once_and_a_removal_holds(plain, tmp_path):
    other = plain.publish(tmp_path / "remote.git").clone(tmp_path / "other")
    add(plain, "kept")
    add(plain, "removed")

    def sync():
        for clone in (plain, other, plain):
            clone.gitext("sync")

    sync()
    for clone, own in ((plain, "here"), (other, "there")):
        for evidence in ("shared", own):
            clone.gitext("lessons", "hit", "kept", "--evidence", evidence)
    plain.gitext("lessons", "rm", "removed")
    other.gitext("lessons", "hit", "removed", "--evidence", "late")
    add(other, "removed", "src", "--replace", title="A late edit")
    sync()

    assert hits(plain) == hits(other) == {"kept": 4}
    assert plain.tip(REF) == other.tip(REF)
    assert add(other, "removed").result["hits"] == 1


def test_a_commit_shows_a_lesson_once_in_each_worktree_and_never_fails_for_it(repo, project):
    add(repo, "cache", title="Mind \x1b[2J it")
    sound = {"kind": "text", "title": "T", "paths": ["src"]}
    junk = [[1], sound | {"paths": [1]}, sound | {"title": 1}, sound | {"paths": ["{1..99999999}"]}]
    changes = {store.path_of("junk"): b"\xff\n" + "\n".join(map(json.dumps, junk)).encode()}
    old = repo.tip(REF)
    (new,) = fast_import.write_commits(
        project.repo, [fast_import.Draft(parents=(old,), changes=changes, message="")], "a"
    )
    refs.swap(project.repo, [refs.RefUpdate(ref=REF, old=old, new=new)], "test")
    repo.git("pack-refs", "--all")

    def commit(worktree, path):
        worktree.write({path: "new"}).git("add", "--intent-to-add", path)
        return worktree.run("git", "commit", "-qam", "feat: change it").stderr

    first, second, third = (repo.worktree(name) for name in ("first", "second", "third"))
    assert commit(first, "other.txt") == ""
    shown = "warning: The lesson cache concerns this commit: Mind \\x1b[2J it\n  Fix: Clear it.\n"
    assert commit(first, "src/a.py") == shown
    assert commit(first, "src/b.py") == ""
    assert commit(second, "src/a.py") == shown
    (repo.path / ".git/worktrees/third/gitext-lessons-shown").mkdir()
    assert commit(third, "src/a.py") == ""


def test_a_full_plan_must_cite_the_lessons_for_its_paths(plain):
    add(plain, "stale-cache", "src/cache.py")
    text = FULL.replace("paths: []", "paths: [src]")
    save(plain, fast(paths="[src]"))

    (fault,) = plain.json("plan", "save", "-", stdin=text, check=False).error["fields"]["faults"]
    assert "stale-cache" in fault["problem"]
    assert text.splitlines()[fault["line"] - 1] == "## Watch-outs"

    plan_id = save(plain, text.replace("## Watch-outs\n", "## Watch-outs\n- See .repo/lessons/stale-cache.md.\n"))
    add(plain, "newer")
    copy = plain.gitext("plan", "show", plan_id).stdout
    assert save(plain, copy.replace("status: ready", "status: blocked")) == plan_id
