"""Worktrees keep out of each other's way: ports, teardown, running processes, ignored files and their folder."""

import os
import shutil
import socket
import subprocess
import tempfile
import tomllib
from pathlib import Path

import pytest

from gitext.checks.copies import Copies
from gitext.errors import UsageError
from gitext.project import ports, worktree_folders
from gitext.project.config.model import Config
from gitext.setup.ecosystems.guessing import propose_commands
from gitext.setup.starter_config import render_config
from gitext.workflow.worktrees.folder_moves import move_folder, withdraw_folder
from tests.scratch import Checkout


@pytest.fixture
def other_disk(tmp_path):
    places = [place for place in ("/dev/shm", "/tmp", "/var/tmp") if os.path.isdir(place)]
    others = [place for place in places if os.stat(place).st_dev != tmp_path.stat().st_dev]
    if not others:
        pytest.skip("There is only one file system.")
    with tempfile.TemporaryDirectory(dir=others[0]) as folder:
        yield Path(folder)


def test_setup_commands_and_teardown_share_a_worktrees_ports_and_each_check_has_its_own(plain, home):
    def note(name):
        return f"""'echo $GITEXT_PORT "$GITEXT_WORKTREE" >>~/{name}'"""

    def read(name):
        return [tuple(line.split(" ", 1)) for line in (home / name).read_text().splitlines()]

    plain.configure(
        f"pass_env = ['GITEXT_*']\n[worktree]\nsetup = {note('setup')}\nteardown = {note('teardown')}\n"
        f"[commands]\nserve = {note('serve')}\n[checks.test]\nrun = {note('test')}\n"
    )
    work = plain.worktree("work").commit({"a": "a"})
    work.gitext("run", "serve")
    own = work.json("worktree", "env").result
    work.gitext("check", env=own)
    before = len(read("test"))
    work.gitext("check", env={"GITEXT_PORT": "1"})
    assert len(read("test")) == before
    assert work.finish().result["removed"]

    assert own["GITEXT_WORKTREE"] == str(work.path)
    assert read("setup")[:1] == read("serve") == read("teardown") == [tuple(own.values())]
    assert not {port for port, _ in read("test")} & {port for port, _ in read("setup")}


def test_ports_avoid_other_checkouts_other_repositories_other_checks_and_servers(project, plain, tmp_path):
    def find_port(path):
        return int(ports.worktree_variables(project, str(path))["GITEXT_PORT"])

    first = find_port(plain.path)
    assert find_port(shutil.copytree(plain.path, tmp_path / "copy")) != first == find_port(plain.path)

    ports.give_up(project.repo.git_dir)
    with socket.create_server(("127.0.0.1", first + 9)):
        assert find_port(plain.path) != first

    leases = [ports.PortLease(project), ports.PortLease(project)]
    assert leases[0].variables != leases[1].variables
    for lease in leases:
        lease.release()


def test_a_failed_teardown_keeps_the_worktree_and_a_branch_cannot_choose_the_command(plain, home):
    plain.configure("[worktree]\nteardown = 'echo ran >>~/log; exit 3'\n")
    work = plain.worktree("work").configure("[worktree]\nteardown = 'true'\n")

    plain.gitext("worktree", "remove", "work", "--dry-run")
    refusal = plain.json("worktree", "remove", "work", check=False).error
    assert "teardown exited with status 3" in refusal["message"]
    assert work.path.exists()

    plain.gitext("worktree", "remove", "work", "--force")
    assert (work.path.exists(), (home / "log").read_text()) == (False, "ran\nran\n")


def test_what_a_teardown_writes_keeps_a_landed_worktree_and_outlasts_the_advised_removal(plain):
    plain.configure("[worktree]\nteardown = 'echo rows >>dump.sql'\n")
    work = plain.worktree("work").commit({"a": "a"})

    finished = work.gitext("worktree", "finish")
    assert "uncommitted changes in dump.sql" in finished.stdout
    assert "anyway: git repo worktree remove work --force" in finished.stderr

    plain.gitext("worktree", "remove", "work", "--force")
    plain.gitext("worktree", "restore", "work")
    assert work.read("dump.sql") == "rows\nrows\n"


def test_a_failed_setup_is_torn_down_and_its_name_is_freed_even_if_that_fails_too(plain, home):
    plain.configure("[worktree]\nsetup = 'touch ~/database; false'\nteardown = 'rm ~/database; exit 3'\n")

    failed = plain.gitext("worktree", "add", "work", check=False)

    assert "teardown exited with status 3" in failed.stderr
    assert not (home / "database").exists()
    assert not (plain.path / ".worktrees/work").exists()


def test_a_process_keeps_its_worktree_and_holds_back_teardown_until_it_ends(plain, home):
    plain.configure("[worktree]\nteardown = 'touch ~/torn-down'\n")
    work = plain.worktree("work").commit({"src/a": "a"})
    with subprocess.Popen(["cat"], cwd=work.path / "src", stdin=subprocess.PIPE) as editor:
        reason = f"cat (process {editor.pid}) is still running in it"
        assert work.finish().result["kept_because"] == reason
        assert plain.json("worktree", "prune").result["kept"] == {"work": reason}
        assert reason in plain.json("worktree", "remove", "work", "--force", check=False).error["message"]
        assert not (home / "torn-down").exists()

    plain.gitext("worktree", "prune")
    assert (work.path.exists(), (home / "torn-down").exists()) == (False, True)


def test_the_callers_pipeline_is_no_obstacle_but_its_background_job_is(plain):
    work = plain.worktree("work")
    refused = work.run("sh", "-c", "sleep 60 & git repo worktree remove work 2>&1 | tail; kill $!; wait")
    assert "removed: sleep (process" in refused.stdout

    work.run("sh", "-c", "(git repo worktree remove work; true) | cat | tail")
    assert not work.path.exists()


def test_teardown_may_end_a_server_that_has_the_worktrees_port(plain, home):
    plain.configure("[worktree]\nteardown = 'kill $(cat ~/pid)'\n")
    work = plain.worktree("work")
    variables = os.environ | work.json("worktree", "env").result
    with subprocess.Popen(
        ["cat"], cwd=work.path, env=variables, stdin=subprocess.PIPE, start_new_session=True
    ) as server:
        (home / "pid").write_text(str(server.pid))
        plain.gitext("worktree", "remove", "work")
    assert not work.path.exists()


@pytest.mark.parametrize(
    ("patterns", "expected"),
    [
        (".env", [".env", "app/.env"]),
        ("\ufeff/.env\r\n# app\r\n", [".env"]),
        (".env*\n!app/.env\nnotes.txt\nREADME.md", [".env", ".env.local"]),
        ("certs/", ["certs/deep/key.pem"]),
        ("certs/**/*.pem", ["certs/deep/key.pem"]),
        ("node_modules/a/.env", ["node_modules/a/.env"]),
        ("", []),
    ],
)
def test_worktreeinclude_names_ignored_files_as_gitignore_would(project, plain, patterns, expected):
    untracked = (".env", ".env.local", "app/.env", "certs/deep/key.pem", "node_modules/a/.env", "notes.txt")
    plain.write(dict.fromkeys(untracked, "") | {".gitignore": ".env*\ncerts\nnode_modules\n"})
    plain.write({".worktreeinclude": patterns})

    assert Copies(project, Config()).paths == expected


def test_a_worktreeinclude_in_utf_16_is_named_as_the_cause(project, plain):
    (plain.path / ".worktreeinclude").write_text(".env\n", encoding="utf-16")

    with pytest.raises(UsageError, match="UTF-16"):
        Copies(project, Config())


def test_a_removal_says_when_a_broken_config_hides_the_teardown(plain):
    work = plain.worktree("work")
    plain.commit({".repo/config.toml": "[worktree]\nteardown = true'"})

    assert "No teardown runs in work" in plain.gitext("worktree", "remove", "work").stderr
    assert not work.path.exists()


def test_worktrees_from_before_and_after_the_folder_setting_land_and_come_back(plain, other_disk):
    plain.commit({".gitignore": ".env\n*.sock\n", ".worktreeinclude": ".env\n"}).write({".env": "KEY=1"})
    old = plain.worktree("old").commit({"old": ""})
    plain.configure(f"[worktree]\nfolder = '{other_disk}/{{repo}}'\n")
    new = plain.worktree("fix/new").commit({"new": ""})
    os.mkfifo(new.path / "server.sock")
    assert new.path == other_disk / "project/fix/new"

    assert [old.finish().result["removed"], new.finish().result["removed"]] == [True, True]
    assert os.listdir(other_disk / "project") == []

    plain.gitext("worktree", "restore", "fix/new")
    assert (new.read(".env"), new.git("status", "--porcelain")) == ("KEY=1", "")


def test_a_move_across_file_systems_that_was_killed_is_completed(tmp_path, other_disk):
    source, aside, target = other_disk / "work", other_disk / ".aside", tmp_path / "files"
    Checkout(aside).write({"notes": "mine"})
    Checkout(tmp_path / "files.gitext-partial").write({"notes": "mi"})

    withdraw_folder(str(source), str(target), str(aside))
    move_folder(str(target), str(source))

    assert (os.listdir(other_disk), (source / "notes").read_text()) == (["work"], "mine")


def test_two_clones_that_share_a_folder_leave_each_others_worktrees_alone(plain, tmp_path):
    other = plain.configure("[worktree]\nfolder = '../trees'\n").clone(tmp_path / "other")
    shutil.rmtree(plain.worktree("work").path)
    theirs = other.worktree("work").write({"draft": "theirs"})

    plain.gitext("worktree", "remove", "work", "--force")

    assert "another clone's" in plain.json("worktree", "add", "work", check=False).error["message"]
    assert theirs.git("status", "--porcelain") == "?? draft"


def test_the_path_of_another_clones_worktree_does_not_mean_its_namesake(plain, tmp_path):
    own, theirs = plain.worktree("project"), plain.clone(tmp_path / "other").worktree("project")

    refusal = plain.json("worktree", "remove", theirs.path, "--force", check=False).error

    assert (refusal["code"], own.path.exists()) == ("WORKTREE_UNKNOWN", True)
    for here, name, meant in ((own, ".", own), (plain, ".", plain), (own, "main", plain), (plain, "project/", own)):
        assert here.json("worktree", "env", name).result["GITEXT_WORKTREE"] == str(meant.path)


@pytest.mark.parametrize(
    ("folder", "used"),
    [
        ("docs", ".worktrees"),
        ("trees", "trees"),
        ("~no-such-account/trees", ".worktrees"),
        ("../a-file/trees", ".worktrees"),
        ("../{repo}", ".worktrees"),
        (".git/trees", ".worktrees"),
    ],
)
def test_a_folder_that_would_hide_new_files_or_cannot_be_had_is_not_used(project, plain, folder, used):
    plain.commit({"docs/old.md": "", "trees/.gitkeep": ""}).configure(f"[worktree]\nfolder = '{folder}'\n")
    (plain.path.parent / "a-file").touch()

    assert worktree_folders.find_current(project) == str(plain.path / used)


def test_doctor_finds_stray_folders_and_deletes_only_empty_ones(repo):
    repo.worktree("fix/live")
    repo.write({".worktrees/fix/gone/.next/trace": "1"})
    (repo.path / ".worktrees/empty/inner").mkdir(parents=True)
    (repo.path / ".worktrees/linked").mkdir()
    (repo.path / ".worktrees/linked/data").symlink_to(repo.path)

    findings = repo.json("doctor", "--fix", check=False).error["fields"]["findings"]

    strays = {found["text"].split()[0]: found["status"] for found in findings if "is no worktree" in found["text"]}
    expected = {"empty": "fixed", "fix/gone": "problem", "linked": "problem"}
    assert strays == {f"{repo.path}/.worktrees/{name}": status for name, status in expected.items()}
    assert not any("--fix deletes" in found["text"] for found in findings if found["status"] == "problem")
    assert "is no worktree" in repo.json("worktree", "add", "fix/gone", check=False).error["message"]
    assert repo.read(".worktrees/fix/gone/.next/trace") == "1"


@pytest.mark.parametrize(
    ("files", "is_moved"),
    [
        ({"package.json": '{"scripts": {"test": "vitest run"}}'}, True),
        ({"package.json": '{"devDependencies": {"jest": "30"}}'}, True),
        ({"package.json": '{"scripts": {"format": "prettier --write ."}}'}, True),
        ({"package.json": "{}", "eslint.config.mjs": ""}, True),
        ({"package.json": '{"devDependencies": {"jest-diff": "30", "eslint": "8"}}', ".eslintrc.yml": ""}, False),
    ],
)
def test_init_moves_the_worktrees_away_from_tools_that_walk_into_them(tmp_path, files, is_moved):
    Checkout(tmp_path).write(files)

    config = tomllib.loads(render_config("worktree", "main", propose_commands(str(tmp_path))))

    assert config["worktree"].get("folder") == ("../{repo}.worktrees" if is_moved else None)
