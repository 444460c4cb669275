import os
import shutil
import subprocess
import time

import pytest

from gitext.checks import location
from gitext.checks.gate import run_gate
from gitext.checks.worktree_setup import prepare_worktree
from gitext.errors import Refusal
from gitext.git import worktrees
from gitext.git.repository import Repository
from gitext.project.project import Project
from tests.scratch import Checkout


def landing_worktrees(project):
    return [found for found in worktrees.checkouts(project.repo) if location.is_landing_worktree(found.path)]


def test_none_is_made_when_there_is_nothing_to_run(plain, project, config):
    assert run_gate(project, plain.tip(), config("false", setup="false"), "commit").passed
    assert landing_worktrees(project) == []


def test_setup_runs_again_only_when_what_it_reads_changes(plain, gate, config, tally):
    installing = config("test -d .venv", setup="sh scripts/setup.sh", setup_paths=())
    plain.commit({"scripts/setup.sh": f"mkdir -p .venv; {tally.command}"})
    counts = []

    for path in ("a.py", "b.py", "web/package-lock.json", "scripts/setup.sh"):
        plain.commit({path: f"mkdir -p .venv; {tally.command} # edited"})
        assert gate(installing).passed
        counts.append(tally.count)

    assert counts == [1, 1, 2, 3]


def test_what_setup_generates_outside_keep_is_made_afresh(plain, gate, config):
    generating = config("cmp README.md generated", setup="cat *.md > generated")
    assert gate(generating).passed

    plain.commit({"README.md": "Changed.\n"})

    assert gate(generating).passed


def test_a_package_does_not_outlive_its_requirement(plain, gate, config):
    installing = config("test -e .venv/six", setup="mkdir -p .venv; cd .venv; touch pyvenv.cfg $(cat ../req*)")
    plain.commit({"requirements.txt": "six"})
    assert gate(installing).passed

    plain.commit({"requirements.txt": ""})

    assert gate(installing).state == "failed"


def test_keep_can_name_part_of_a_folder(gate, config):
    keep = ("build/cache", "!build/cache/old")
    gate(config("mkdir -p build/cache; touch build/out build/cache/new build/cache/old", keep=keep))

    assert gate(config('test "$(find build -type f)" = build/cache/new', keep=keep)).passed


def test_a_setup_that_fails_or_edits_tracked_files_fails_the_checks(gate, config):
    failed = gate(config("true", setup="echo no network; false"))
    edited = gate(config("true", setup="echo >> README.md"))

    assert (failed.state, failed.tail) == ("failed", "no network")
    assert edited.state == "failed"
    assert edited.reason.startswith("setup changed README.md.")


def test_it_mends_itself(plain, project, gate, config):
    gate(config("true"))
    (kept,) = landing_worktrees(project)
    damages = [
        f"cd {kept.git_dir}; touch index.lock gitext-index.lock HEAD.lock",
        f"cd {kept.git_dir}; echo junk > gitext-index; rm gitext-prepared",
        f"cd {kept.git_dir}; rm gitext-made HEAD; echo initializing > locked",
        f"rm -r {kept.git_dir}",
        "rm -r ~/.cache",
        f"git -C {kept.path} bisect start",
    ]

    for number, damage in enumerate(damages):
        plain.run("sh", "-ec", damage)
        plain.commit({"number": str(number)})
        assert gate(config(f'grep {number} number && test -z "$(git status --porcelain)"')).passed, damage

    assert len(landing_worktrees(project)) == 1
    location.remove_landing_worktrees(project)
    assert not os.path.exists(kept.path)
    assert len(plain.git("worktree", "list").splitlines()) == 1


def test_a_moved_repository_gets_a_new_one_and_a_deleted_one_leaves_none(plain, project, gate, config, tmp_path):
    gate(config("true"))
    (old,) = landing_worktrees(project)
    orphan = Checkout(os.path.dirname(os.path.dirname(old.path))).write({"gone/gitext-landing-0/.git": "gitdir: /gone"})
    os.utime(orphan.path / "gone", (time.time() - 200_000,) * 2)
    moved = Checkout(plain.path.rename(tmp_path / "moved"))
    reopened = Project(Repository.discover(str(moved.path)))

    assert run_gate(reopened, moved.tip(), config("git status"), "finish").passed

    assert len(landing_worktrees(reopened)) == 1
    assert not os.path.exists(old.path)
    assert not (orphan.path / "gone").exists()


def test_it_is_full_beside_a_sparse_checkout_and_runs_no_hooks(plain, gate, config, tally):
    plain.commit({"near/a": "", "far/b": ""}).git("sparse-checkout", "set", "near")
    for hook in ("post-checkout", "post-index-change"):
        plain.write({f".git/hooks/{hook}": f"#!/bin/sh\n{tally.command}"}).run("chmod", "+x", f".git/hooks/{hook}")

    assert gate(config("test -e far/b")).passed
    assert tally.count == 0
    assert not (plain.path / "far").exists()


def test_new_attributes_rewrite_unchanged_files(plain, gate, config):
    gate(config("true"))
    plain.commit({".gitattributes": "*.md text eol=crlf\n"})

    assert gate(config("test $(wc -c < README.md) -eq 12")).passed


def test_nested_submodules_come_from_local_stores(plain, gate, config, tmp_path):
    inner = Checkout.create(tmp_path / "inner").commit({"value": "deep"})
    library = Checkout.create(tmp_path / "library")
    library.git("submodule", "add", inner.path, "inner")
    library.commit({"value": "one"})
    plain.git("submodule", "add", library.path, "lib")
    plain.git("commit", "-m", "build: add the library")
    assert gate(config("grep deep lib/inner/value && touch lib/inner/leftover")).passed
    shutil.rmtree(library.path)
    shutil.rmtree(inner.path)

    Checkout(plain.path / "lib").commit({"value": "two"})
    plain.git("commit", "-am", "build: use a commit that was never pushed")

    assert gate(config("echo cheat > lib/inner/value")).state == "stale"
    assert gate(config("grep two lib/value && grep deep lib/inner/value && test ! -e lib/inner/leftover")).passed


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs git-lfs")
def test_large_files_have_their_content(plain, gate, config, monkeypatch):
    plain.git("lfs", "install", "--local", "--skip-smudge")
    plain.commit({".gitattributes": "*.bin filter=lfs -text\n", "data.bin": "payload"})
    monkeypatch.setenv("GIT_LFS_SKIP_SMUDGE", "1")

    assert gate(config("grep payload data.bin")).passed


def test_a_new_worktree_gets_its_copy_files_and_setup(plain, project, config, tmp_path):
    plain.commit({".gitignore": ".env\ncerts/\nnode_modules/\n", "api/app.py": ""})
    plain.write(dict.fromkeys([".env", "api/.env", "certs/a/key", "node_modules/x/.env", "api/draft.py"], "secret"))
    plain.git("worktree", "add", "--detach", tmp_path / "new")
    new = Checkout(tmp_path / "new")

    prepare_worktree(
        project, str(new.path), config("true", copy=("**/.env", "certs", "api/*.py"), setup="cp .env made")
    )

    assert new.git("ls-files", "--others").split() == [".env", "api/.env", "certs/a/key", "made"]
    with pytest.raises(Refusal, match="setup command failed"):
        prepare_worktree(project, str(new.path), config("true", setup="false"))


@pytest.mark.parametrize(
    "damage", ["echo edit > README.md", "rm README.md", "chmod 400 README.md; touch -t 200001010000 README.md"]
)
def test_the_same_tree_again_is_as_clean_as_a_new_one(project, gate, config, damage):
    gate(config("true"))
    (kept,) = landing_worktrees(project)
    subprocess.run(["sh", "-c", damage], cwd=kept.path, check=True)

    assert gate(config("grep project README.md && find README.md -perm -200 | grep .")).passed


@pytest.mark.parametrize(
    "damage",
    [
        "echo edit > same; echo edit > changed; echo edit > gone",
        "rm same changed gone",
        "echo left > new; echo left > folder",
        "mkdir -p new/deep; touch new/deep/left; rm changed; mkdir changed; touch changed/left",
        "mkdir ~/outside; ln -s ~/outside folder; mv kept ~/outside/kept; ln -s ~/outside/kept kept",
    ],
)
def test_another_tree_is_exact_whatever_the_last_check_left(plain, project, gate, config, home, damage):
    plain.commit({"same": "same", "changed": "old", "gone": "", "kept/file": "old"})
    gate(config("true"))
    (kept,) = landing_worktrees(project)
    subprocess.run(["sh", "-ec", damage], cwd=kept.path, check=True)
    plain.commit({"changed": "new", "gone": None, "new": "new", "folder/file": "new", "kept/file": "new"})

    is_exact = f"diff -r --no-dereference -x .git . {plain.path}"
    assert gate(config(is_exact)).passed
    assert [path.read_text() for path in home.glob("outside/**/file")] in ([], ["old"])
