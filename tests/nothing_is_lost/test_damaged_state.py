"""A power cut can leave any of gitext's own files empty, cut short or full of zeros. No command may break on that."""

import pytest

from tests.plans import texts
from tests.workflow.landing.stories import branch

DAMAGES = {
    "zeros": lambda content: bytes(len(content)),
    "empty": lambda content: b"",
    "cut short": lambda content: content[: len(content) // 2],
}

# These exist only while a command runs, or after it was killed.
PASSING_FILES = (
    *("journal/landing.json", "journal/undo.json", "journal/move", "adding/fresh", "carrying/fresh"),
    *("reattaching/gone", "queue/1-1.request", "queue/1-1.outcome", "guard/deleted", "guard/follow-up"),
    *("inbox/0123", "overrides/0123/reason", "joint-moves/0123", "cache/push-receipt"),
)


@pytest.fixture
def used(plain, tmp_path):
    repo = plain.adopt('[checks.test]\nrun = "true"\n')
    repo.publish(tmp_path / "remote.git")
    texts.save(repo, texts.fast())
    branch(repo, "undone").finish()
    repo.gitext("undo")
    branch(repo, "gone")
    repo.gitext("worktree", "remove", "gone")
    branch(repo, "work").gitext("check")
    return repo


@pytest.mark.parametrize("damage", DAMAGES)
def test_every_command_copes_when_all_state_is_damaged(used, damage):
    state = used.path / ".git/gitext"
    used.write({f".git/gitext/{name}": '{"version": 1, "name": "x"}\n' for name in PASSING_FILES})
    used.write({".git/gitext/journal/holding": "main"})
    for path in [*state.rglob("*"), *used.path.glob(".git/worktrees/*/gitext*")]:
        if path.is_file() and not path.is_symlink():
            path.write_bytes(DAMAGES[damage](path.read_bytes()))

    if used.run("git", "status", check=False).status:
        # Git itself reads this one.
        assert "Delete the damaged file" in used.json("status", check=False).error["remediation"]
        (state / "hooks.gitconfig").unlink()
    for command in ("status", "worktree list --trash", "next", "inbox drain", "doctor", "undo", "worktree prune"):
        outcome = used.json(*command.split(), check=False)
        assert outcome.status in (0, 1, 3), (command, outcome)
    used.gitext("doctor", "--fix")
    used.gitext("doctor")
    used.run("sh", "-c", used.finish("work", check=False).error["remediation"])
    used.finish("work")
    used.gitext("worktree", "restore", "gone")
    used.finish("gone")
    branch(used, "fresh").finish()
    used.gitext("undo")
    used.gitext("push")

    assert used.git("ls-tree", "--name-only", "origin/main").split() == [".repo", "README.md", "gone.txt", "work.txt"]
