import os
import shutil
import sys

import gitext
from tests.scratch import Checkout
from tests.workflow.landing.stories import branch


def trashed_files(repo):
    (files,) = (repo.path / ".git/gitext/trash").glob("*/files")
    return sorted(str(path.relative_to(files)) for path in files.rglob("*") if path.is_file() and path.name != ".git")


def test_the_trash_keeps_exactly_what_cannot_be_rebuilt(plain):
    ignored = {".env": "KEY=1", "target/results.csv": "1", "node_modules/a.js": "", ".venv/pyvenv.cfg": ""}
    plain.git("config", "filter.strip.clean", "grep -v result")
    plain.commit({".gitignore": ".env\ntarget\nnode_modules\n.venv\n", ".gitattributes": "*.nb filter=strip\n"})
    work = branch(plain, "work", {"src/a.py": "a", "local.cfg": "shared", "book.nb": "code\nresult\n"})
    work.git("update-index", "--assume-unchanged", "local.cfg")
    work.write({**ignored, "local.cfg": "mine"}).finish()

    assert trashed_files(plain) == [".env", "book.nb", "local.cfg", "target/results.csv"]

    plain.gitext("worktree", "restore", "work")
    assert [work.read(name) for name in ("src/a.py", "local.cfg", ".env")] == ["a", "mine", "KEY=1"]
    assert work.git("status", "--porcelain", "--branch") == "## wt/work"


def test_a_forced_removal_comes_back_as_it_was_even_after_gc(plain):
    work = branch(plain, "work", {"a": "a", "b": "b"}).write({"a": "staged"})
    work.git("add", "a")
    before = work.write({"a": "edited", "b": None, "c": "untracked"}).git("status", "--porcelain")
    assert plain.json("worktree", "remove", "work", check=False).error["code"] == "WORKTREE_IN_USE"

    assert plain.json("worktree", "remove", "work", "--force").result["kept_ref"] == "refs/heads/wt/work"
    plain.git("gc", "-q", "--prune=now")
    assert [it["name"] for it in plain.json("worktree", "list", "--trash").result["worktrees"]] == ["work"]
    plain.gitext("worktree", "restore", "work")

    assert (work.git("status", "--porcelain"), work.read("a"), work.read("a", ":0")) == (before, "edited", "staged")


def test_old_trash_is_emptied_unasked_but_unlanded_commits_stay(plain):
    unlanded, detached = branch(plain, "unlanded").tip(), branch(plain, "detached")
    detached.git("switch", "-q", "--detach")
    orphan = detached.commit({"orphan": "orphan"}).tip()
    plain.gitext("worktree", "remove", "unlanded")
    plain.gitext("worktree", "remove", "detached")
    trash = plain.path / ".git/gitext/trash"
    for entry in list(trash.iterdir()):
        aged = f"1{entry.name[1:].translate(str.maketrans('123456789', '0' * 9))}"
        entry.rename(trash / aged)
        plain.git("update-ref", f"refs/gitext-trash-{aged}-tip", f"refs/gitext-trash-{entry.name}-tip")
        plain.git("update-ref", "-d", f"refs/gitext-trash-{entry.name}-tip")

    plain.worktree("new")

    assert (list(trash.iterdir()), plain.git("for-each-ref", "refs/gitext-trash-*")) == ([], "")
    assert plain.git("for-each-ref", "--contains", orphan)
    assert Checkout(plain.gitext("worktree", "restore", "unlanded").stdout.strip()).tip() == unlanded


def test_a_removal_that_fails_stops_and_a_rerun_completes_it(plain):
    work = plain.worktree("work").write({"notes.txt": "mine"})
    hook = plain.path / ".git/hooks/reference-transaction"
    hook.write_text("#!/bin/sh\nexit 1\n")
    hook.chmod(0o755)

    assert plain.json("worktree", "remove", "work", "--force", check=False).status == 4
    assert work.read("notes.txt") == "mine"
    hook.unlink()
    plain.gitext("worktree", "remove", "work", "--force")
    assert trashed_files(plain) == ["notes.txt"]


def test_prune_takes_only_what_has_landed_or_is_gone(plain, tmp_path):
    branch(plain, "squashed", {"a": "1"}).commit({"a": "2"})
    for name in ("dirty", "locked", "detached", "merged"):
        branch(plain, name)
        plain.git("merge", "-q", "--no-edit", f"wt/{name}")
    plain.git("merge", "-q", "--squash", "wt/squashed")
    plain.commit({}).commit({"a": "edited again"})
    plain.write({".worktrees/dirty/new": "new"}).git("worktree", "lock", ".worktrees/locked")
    plain.git("-C", ".worktrees/detached", "switch", "-q", "--detach")
    plain.git("worktree", "add", "-q", tmp_path / "by-hand")
    branch(plain, "unlanded")
    plain.worktree("fresh")
    shutil.rmtree(branch(plain, "gone").path)

    planned = plain.json("worktree", "prune", "--dry-run").result
    assert plain.json("worktree", "prune").result == planned

    assert [it["name"] for it in planned["removed"]] == ["gone", "merged", "squashed"]
    assert list(planned["kept"]) == ["detached", "dirty", "fresh", "locked", "unlanded"]
    assert (tmp_path / "by-hand").exists()
    assert Checkout(plain.gitext("worktree", "restore", "gone").stdout.strip()).read("gone.txt") == "gone"


def test_a_worktree_stays_while_gitext_runs_from_it(repo):
    own = repo.worktree("own").commit({".gitignore": ".venv\n"}).write({".venv/pyvenv.cfg": ""})
    shutil.copytree(os.path.dirname(gitext.__file__), own.path / ".venv/gitext")

    def own_copy(*words, **options):
        command = (sys.executable, "-m", "gitext", "worktree", *words, "--json")
        return own.run(*command, env={"PYTHONPATH": str(own.path / ".venv")}, **options)

    assert own_copy("finish").result["kept_because"] == "gitext itself is running from it"
    assert own_copy("remove", "own", "--force", check=False).error["code"] == "WORKTREE_IN_USE"

    repo.gitext("worktree", "prune")
    assert not own.path.exists()


def test_a_repository_inside_a_cache_is_kept_and_no_setup_deletes_it(plain):
    plain.commit({".gitignore": "node_modules\n.venv\n"}).adopt('[worktree]\nsetup = "rm -rf node_modules"\n')
    work = branch(plain, "work").write({".venv/pyvenv.cfg": "", ".venv/lib/a.py": "", "node_modules/a/a.js": ""})
    inner = [Checkout.create(work.path / name) for name in (".venv/lib/src/dep", "node_modules/@own/dep")]
    for repository in inner:
        repository.commit({"fix": "unpushed"}).write({"wip": "uncommitted"})
    bare = inner[0].clone(work.path / "node_modules/bare.git", "--bare")
    work.finish()

    assert not {".venv/lib/a.py", "node_modules/a/a.js"}.intersection(trashed_files(plain))
    assert "No setup was run" in plain.gitext("worktree", "restore", "work").stderr
    assert [repository.read("fix", "HEAD") for repository in (*inner, bare)] == ["unpushed"] * 3
    assert [repository.read("wip") for repository in inner] == ["uncommitted"] * 2


def test_the_hint_after_a_failed_setup_of_a_restore_runs_setup_with_the_worktrees_own_tools(plain, home):
    plain.adopt("[worktree]\nsetup = 'test ! -e ~/offline && echo \"$PATH\" > ~/path'\n")
    work = branch(plain, "work")
    plain.gitext("worktree", "remove", "work")
    (home / "offline").touch()
    failure = plain.json("worktree", "restore", "work", check=False).error
    for name in ("offline", "path"):
        (home / name).unlink()

    plain.run("sh", "-c", failure["remediation"].rpartition(": ")[2])

    assert (home / "path").read_text().startswith(f"{work.path}/.venv/bin:")


def test_a_cache_keeps_what_git_does_not_ignore_and_an_environment_what_is_not_its_own(plain):
    work = branch(plain, "work", {".gitignore": "*.js\n"})
    environment = {"study/pyvenv.cfg": "", "study/.gitignore": "*", "study/lib/a.py": "", "study/notebook.py": "mine"}
    tagged = {"cache/CACHEDIR.TAG": "", "cache/.gitignore": "*", "cache/deep/blob": ""}
    work.write({**environment, **tagged, "node_modules/a/a.js": "", "node_modules/a/notes.md": "mine"})

    plain.gitext("worktree", "remove", "work", "--force")

    assert trashed_files(plain) == ["node_modules/a/notes.md", "study/.gitignore", "study/notebook.py"]


def test_what_was_staged_in_a_deleted_folder_outlasts_prune_and_gc(plain):
    work = branch(plain, "work").write({"a": "staged"})
    work.git("add", "a")
    shutil.rmtree(work.path)

    plain.gitext("worktree", "prune")
    plain.git("gc", "-q", "--prune=now")
    plain.gitext("worktree", "restore", "work")

    assert work.read("a") == "staged"


def test_what_a_filter_hides_in_the_main_checkout_outlasts_a_landing(plain):
    plain.git("config", "filter.strip.clean", "sed /result/d")
    plain.commit({".gitattributes": "*.nb filter=strip\n", "run.nb": "code\nresult\n", "bare.nb": "code\n"})

    branch(plain, "work", {"run.nb": "new code\n", "bare.nb": "new code\n"}).finish()

    (folder,) = plain.path.glob(".git/gitext/trash/*salvaged/files")
    assert {path.name: path.read_text() for path in folder.iterdir()} == {"run.nb": "code\nresult\n"}
    assert plain.read("run.nb") == "new code\n"
