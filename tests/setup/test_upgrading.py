"""gitext is replaced under installed hooks, and meets the state that another version left."""

import marshal
import shutil
import sysconfig
import venv
from pathlib import Path

import pytest

import gitext
from gitext.gates.guard.transaction import FollowUp
from gitext.git.command_line import Invocation
from gitext.git.refs import RefUpdate
from gitext.project import state_files
from gitext.setup.stamp import Installation
from gitext.workflow.landing import queue
from tests.setup.hooked import assert_in_force

FROM_ANOTHER_VERSION = {
    "moved module": marshal.dumps((..., "gitext.gone", "Installation", {})),
    "renamed class": marshal.dumps((..., "gitext.setup.stamp", "Gone", {})),
    "other fields": marshal.dumps((..., "gitext.gates.guard.transaction", "FollowUp", {"update": None, "gone": 1})),
    "missing fields": marshal.dumps((..., "gitext.setup.stamp", "Installation", {})),
    "another format": b'\x01{"version": 2}',
    "cut short": marshal.dumps(("some", "state"))[:-3],
}


@pytest.mark.parametrize("content", FROM_ANOTHER_VERSION.values(), ids=FROM_ANOTHER_VERSION)
def test_state_from_another_version_counts_as_absent(tmp_path, content):
    (tmp_path / "state").write_bytes(content)

    assert state_files.load(str(tmp_path / "state"), Installation) is None


def test_the_guards_follow_up_opens_whole_as_the_first_release_wrote_it(tmp_path):
    move = {"ref": "refs/heads/main", "old": "a" * 40, "new": None}
    caller = {"command": "branch", "arguments": ("-M", "other", "main")}
    fields = {
        "update": (..., "gitext.git.refs", "RefUpdate", move),
        "refused": (..., "gitext.git.hooks", "Invocation", caller),
    }
    (tmp_path / "follow-up").write_bytes(marshal.dumps((..., "gitext.guard.transaction", "FollowUp", fields)))

    opened = state_files.load(str(tmp_path / "follow-up"), FollowUp)

    assert opened == FollowUp(update=RefUpdate(**move), refused=Invocation(**caller))


def test_unreadable_state_blocks_neither_git_nor_a_landing_and_the_hooks_stay(repo):
    repo.configure('[checks.test]\nrun = "true"\n')
    repo.worktree("before").commit({"a.txt": "a"}).finish()
    waiting = repo.worktree("waiting")
    state = repo.path / ".git/gitext"
    frozen = [path for path in state.rglob("*") if path.is_file() and path.read_bytes().startswith(b'{"version"')]
    assert state / "shims/installed" in frozen
    for path in [*frozen, *filter(Path.is_file, (state / "cache").rglob("*"))]:
        path.write_bytes(FROM_ANOTHER_VERSION["moved module"])

    assert_in_force(repo)
    assert waiting.commit({"b.txt": "b"}).finish().result["commits"] == 1
    assert state_files.load(str(state / "shims/installed"), Installation).default_branch == "main"


def test_a_finish_that_cannot_read_its_answer_says_so_and_does_not_wait_for_ever(project):
    with queue.new_ticket(project, "wt/work").follow() as ticket:
        assert ticket.read_outcome() is None
        Path(ticket.path("outcome")).write_bytes(FROM_ANOTHER_VERSION["moved module"])

        assert "Another version" in ticket.read_outcome().message


def test_the_hooks_stay_in_force_after_a_reinstall_onto_another_python(plain, tmp_path):
    venv.create(tmp_path / "tool", symlinks=True)
    present = next(tmp_path.glob("tool/lib/python3*/site-packages"))
    (present / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    earlier = tmp_path / "tool/lib/python3.1/site-packages"
    shutil.copytree(Path(gitext.__file__).parent, earlier / "gitext")
    plain.configure("").run(tmp_path / "tool/bin/python", "-m", "gitext", "init", env={"PYTHONPATH": str(earlier)})

    (earlier / "gitext").rename(present / "gitext")

    assert_in_force(plain)
