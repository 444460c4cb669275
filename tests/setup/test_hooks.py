"""The installed hooks keep working, and keep others working, whatever happens around them."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import gitext
from gitext.setup import hook_files
from tests.scratch import Checkout
from tests.setup.hooked import LOGGER, assert_in_force, take_log, write_hook

COMMIT_CHECK = '[checks.no]\nrun = "false"\nstages = ["commit"]\n'


def linked(repo, path):
    repo.git("worktree", "add", "-q", path)
    return Checkout(path)


@pytest.mark.parametrize("theirs_first", [True, False])
def test_plain_hooks_get_the_same_arguments_and_input(plain, tmp_path, home, theirs_first):
    remote = plain.publish(tmp_path / "remote")
    if not theirs_first:
        plain.adopt()
    for event in ("pre-push", "reference-transaction"):
        write_hook(plain.path / ".git/hooks" / event)
    plain.gitext("init") if not theirs_first else plain.adopt()
    tip = plain.tip("origin/main")
    zeros = "0" * len(tip)

    plain.git("branch", "topic", tip)
    assert f"reference-transaction prepared\n{zeros} {tip} refs/heads/topic" in "\n".join(take_log(home))
    plain.git("push", "-q", "origin", "topic")
    assert take_log(home)[:2] == [f"pre-push origin {remote.path}", f"refs/heads/topic {tip} refs/heads/topic {zeros}"]
    assert_in_force(plain)


def test_an_earlier_hook_keeps_its_relative_link_its_neighbours_and_its_veto(plain):
    write_hook(plain.path / "scripts/hook", '#!/bin/sh\n. "$(dirname "$0")/library.sh"\n')
    plain.write({".git/hooks/library.sh": 'echo "vetoed by ${0##*/}"; exit 1\n'})
    (plain.path / ".git/hooks/commit-msg").symlink_to("../../scripts/hook")
    plain.gitext("init")

    assert "vetoed by commit-msg" in plain.run("git", "commit", "--allow-empty", "-m", "feat: x", check=False).stderr

    plain.gitext("uninstall")
    assert os.readlink(plain.path / ".git/hooks/commit-msg") == "../../scripts/hook"


def test_lines_appended_to_a_hook_file_run_and_outlast_gitext(repo, home):
    hook = repo.path / ".git/hooks/commit-msg"
    write_hook(hook, (hook.read_text() if hook.exists() else "#!/bin/sh\n") + 'echo added >>"$HOME/log"\n')
    repo.git("switch", "-qc", "topic")

    repo.commit({"a": ""})
    repo.gitext("uninstall")
    repo.commit({"b": ""})

    assert take_log(home) == ["added", "added"]


@pytest.mark.parametrize("is_link", [False, True])
def test_lines_appended_to_a_stub_are_never_joined_to_a_link_or_another_language(plain, is_link):
    hook, theirs = plain.path / ".git/hooks/commit-msg", "#!/bin/sh\n" if is_link else f"#!{sys.executable}\npass\n"
    write_hook(plain.path / "script" if is_link else hook, theirs)
    if is_link:
        hook.symlink_to("../../script")
    hook_files.place_stubs(str(plain.path / ".git"), ("commit-msg",), pytest.fail)
    write_hook(hook, hook.read_text() + "echo added\n")
    warnings = []

    hook_files.place_stubs(str(plain.path / ".git"), (), warnings.append)

    assert (hook.read_text(), hook.is_symlink()) == (theirs, is_link)
    assert plain.run(warnings[0].split()[-1]).stdout == "added\n"


def test_what_git_lfs_left_behind_blocks_no_push(repo, tmp_path):
    repo.publish(tmp_path / "remote")
    repo.write({".git/lfs/objects/old": ""})
    write_hook(tmp_path / "bin/git-lfs", "#!/bin/sh\nexit 1\n")

    repo.git("push", "-q", "origin", "main:topic", env={"PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}"})

    assert repo.tip("origin/topic") == repo.tip()


def test_a_global_hooks_folder_stays_untouched_and_active(plain, tmp_path, home):
    write_hook(home / "hooks/post-commit")
    plain.configure("").git("config", "--global", "core.hooksPath", "~/hooks")

    assert str(home / "hooks") in plain.gitext("init").stdout
    worktree = linked(plain, tmp_path / "linked").commit({"a": ""})

    assert take_log(home) == ["post-commit "]
    assert_in_force(worktree)
    assert str(home / "hooks") in worktree.gitext("doctor").stdout
    assert os.listdir(home / "hooks") == ["post-commit"]
    plain.gitext("uninstall")
    assert plain.git("config", "core.hooksPath") == "~/hooks"


def test_what_another_tool_put_beside_the_redirected_hooks_outlasts_gitext(plain):
    plain.configure("").git("config", "core.hooksPath", "theirs")
    if plain.json("init").result["method"] != "redirect":
        pytest.skip("this git takes hooks from its config")
    folder = plain.git("rev-parse", "--git-path", "hooks")
    plain.write({f"{folder}/library.sh": "one", f"{folder}/pre-commit.d/lint": "two"})

    plain.gitext("uninstall")

    assert plain.read(".git/hooks/library.sh") == "one"
    assert plain.read(".git/hooks/pre-commit.d/lint") == "two"
    assert not (plain.path / folder).exists()


def test_hooks_work_for_a_gui_client_without_the_shells_path(repo, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))

    assert_in_force(repo, env={"PATH": str(tmp_path / "bin"), "PYTHONHOME": "/nowhere"})


@pytest.mark.parametrize("hooks_path", [None, "tracked-hooks"])
def test_a_moved_repository_keeps_its_hooks(plain, tmp_path, home, hooks_path):
    write_hook(plain.path / (hooks_path or ".git/hooks") / "commit-msg", LOGGER)
    if hooks_path:
        plain.git("config", "core.hooksPath", hooks_path)
    plain.adopt()

    moved = Checkout(plain.path.rename(tmp_path / 'it\'s "moved" [1] $x'))

    moved.git("switch", "-qc", "topic")
    moved.commit({"a": ""})
    assert take_log(home) == ["commit-msg .git/COMMIT_EDITMSG"]
    assert_in_force(linked(moved, tmp_path / "linked"))


def test_hooks_work_in_a_bare_repository_with_worktrees(plain, tmp_path):
    bare = plain.configure("").clone(tmp_path / "bare.git", "--bare")
    bare.gitext("init")

    assert_in_force(linked(bare, tmp_path / "linked"))
    bare.gitext("doctor")


def test_git_warns_once_and_carries_on_when_gitext_is_gone(plain, tmp_path, home):
    write_hook(plain.path / ".git/hooks/commit-msg")
    copy = shutil.copytree(Path(gitext.__file__).parent, tmp_path / "site" / "gitext")
    plain.configure("").run(sys.executable, "-m", "gitext", "init", env={"PYTHONPATH": str(copy.parent)})
    shutil.rmtree(copy)

    done = plain.run("git", "commit", "--allow-empty", "-m", "Bad message, on main")

    assert done.stderr.count("warning: gitext is no longer at") == 1
    assert take_log(home) == ["commit-msg .git/COMMIT_EDITMSG"]
    plain.gitext("lint-message", "--range", "HEAD..HEAD")
    assert_in_force(plain)


def test_a_commit_stage_check_that_arrives_by_pull_runs_at_the_next_commit(plain, tmp_path):
    clone = plain.configure("").clone(tmp_path / "clone")
    assert "pre-commit" not in clone.json("init").result["hooks"]

    plain.configure(COMMIT_CHECK)
    clone.git("pull", "-q")
    assert clone.run("git", "hook", "run", "--ignore-missing", "pre-commit", check=False).status == 1

    plain.configure("")
    clone.git("pull", "-q")
    assert "cannot find a hook" in clone.run("git", "hook", "run", "pre-commit", check=False).stderr


def test_a_default_branch_that_arrives_by_pull_is_guarded(plain, tmp_path):
    clone = plain.configure("").clone(tmp_path / "clone")
    clone.gitext("init")
    plain.configure('default_branch = "trunk"\n').git("branch", "trunk")

    clone.git("pull", "-q")
    clone.git("switch", "-q", "trunk")

    assert "trunk" in clone.run("git", "commit", "--allow-empty", "-m", "feat: x", check=False).stderr


def test_a_renamed_default_branch_is_guarded_at_the_next_commit(repo):
    repo.unguarded("branch", "-m", "main", "trunk")

    assert "trunk" in repo.run("git", "commit", "--allow-empty", "-m", "feat: x", check=False).stderr


def test_no_command_installs_hooks_where_init_never_ran(plain):
    plain.configure("").gitext("lint-message", "--range", "HEAD..HEAD")

    assert plain.run("git", "commit", "--allow-empty", "-m", "Bad message").stderr == ""


def test_the_shims_are_posix_sh(repo):
    for shim in ("commit-msg", "pre-push", "reference-transaction"):
        assert (
            subprocess.run([shutil.which("dash") or "sh", "-n", repo.path / ".git/gitext/shims" / shim]).returncode == 0
        )


@pytest.mark.parametrize("folder", ["hooks", "hooks.before-gitext"])
def test_another_tools_hook_hears_of_the_refs_that_gitext_moves(plain, home, folder):
    hook = plain.path / ".git" / folder / "reference-transaction"
    if folder == "hooks":
        write_hook(hook)
    plain.adopt().gitext("status")
    if folder != "hooks":
        if not (plain.path / ".git/hooks/reference-transaction").exists():
            pytest.skip("this git takes hooks from its config")
        write_hook(hook)
    plain.gitext("status")

    plain.worktree("a")

    assert any(line.endswith(" refs/heads/wt/a") for line in take_log(home))


def test_so_does_a_hook_that_only_the_main_checkout_has(repo, tmp_path):
    branch = repo.worktree("a").commit({"a": ""})
    hook = tmp_path / "hooks/reference-transaction"
    repo.write({hook: f"#!/bin/sh\ncat >> {tmp_path}/heard\n"}).run("chmod", "+x", hook)
    repo.git("config", "extensions.worktreeConfig", "true")
    repo.git("config", "--worktree", "core.hooksPath", hook.parent)
    branch.gitext("status")

    branch.finish()

    assert "refs/notes/repo/landings" in (tmp_path / "heard").read_text()


@pytest.mark.parametrize("status", [1, 127])
def test_git_warns_once_and_carries_on_when_the_python_cannot_start(plain, tmp_path, status):
    plain.configure("").gitext("init")
    write_hook(tmp_path / "python", f"#!/bin/sh\necho 'cannot load a library' >&2\nexit {status}\n")
    for shim in (plain.path / ".git/gitext/shims").iterdir():
        text = shim.read_text(errors="surrogateescape")
        if "gitext_python=" in text:
            shim.write_text(re.sub("gitext_python=.*", f"gitext_python={tmp_path}/python", text))

    done = plain.run("git", "commit", "--allow-empty", "-m", "Bad message, on main")
    made = plain.run(".git/gitext/shims/agent", "claude-code", "WorktreeCreate", stdin='{"name": "task"}')

    assert done.stderr.count(f"warning: gitext cannot start with {tmp_path}/python") == 1
    assert Path(made.stdout.strip(), "README.md").exists()
    plain.gitext("init")
    assert_in_force(plain)


def test_a_server_stays_shut_when_its_python_cannot_start(plain, tmp_path):
    server = plain.configure("").publish(tmp_path / "server.git")
    server.gitext("init", "--server")
    write_hook(tmp_path / "python", "#!/bin/sh\nexit 127\n")
    shim = server.path / "gitext/shims/pre-receive"
    shim.write_text(re.sub("gitext_python=.*", f"gitext_python={tmp_path}/python", shim.read_text()))

    refused = plain.commit({"a.txt": "one"}).run("git", "push", check=False)

    assert "error: gitext cannot start on the server" in refused.stderr
    assert server.tip() == plain.tip("HEAD^")
