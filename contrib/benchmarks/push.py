"""What the pre-push hook adds to a push whose content has been checked."""

from __future__ import annotations

from contrib.benchmarks import projects
from contrib.benchmarks.frame import GITEXT, Benchmark, Contender, Round, Target
from contrib.sandbox import Folder, expect

NO_HOOKS = "no hooks"
COMMITS = 100


def contenders(scratch: Folder) -> dict[str, Contender]:
    runs = scratch.path / "runs"
    guarded = projects.plain_worktree(projects.adopted(scratch, f"echo >>{runs}"), "work")
    # A hook that is not running would be very fast.
    guarded.run("git", "push", "origin", ":main", status=1)
    guarded.git("commit", "--allow-empty", "--no-verify", "--message", "not conventional")
    guarded.run("git", "push", "origin", "HEAD:main", status=1)
    guarded.git("reset", "--hard", "HEAD^")
    plain = projects.plain_worktree(projects.project(scratch, "plain"), "work")

    def checked(turn: Round) -> None:
        _add_commits(guarded, turn)
        guarded.run("git-repo", "check", "--clean")
        _push(guarded, turn)
        expect(len(runs.read_text()) == turn.number + 1, "the push to run no check")

    def unchecked(turn: Round) -> None:
        _add_commits(plain, turn)
        _push(plain, turn)

    return {GITEXT: checked, NO_HOOKS: unchecked}


def _add_commits(worktree: Folder, turn: Round) -> None:
    commits = [
        "commit refs/heads/wt/work\n"
        "committer Sandbox <sandbox@example.com> 1700000000 +0000\n"
        f"data <<END\nfix: handle case {number}\nEND\n"
        f"M 100644 inline counter\ndata <<END\n{turn.number} {number}\nEND\n\n"
        for number in range(COMMITS)
    ]
    start = f"reset refs/heads/wt/work\nfrom {worktree.git('rev-parse', 'HEAD')}\n\n"
    worktree.git("fast-import", "--quiet", stdin=start + "".join(commits))
    worktree.git("reset", "--hard")


def _push(worktree: Folder, turn: Round) -> None:
    # The target leaves out the sharing of records.
    pusher = Folder(worktree.path, {**worktree.environment, "GITEXT_SHARES_ITSELF": "1"})
    with turn.timing():
        pusher.git("push", "--quiet", "origin", "HEAD:main")
    expect(worktree.git("rev-parse", "origin/main") == worktree.git("rev-parse", "HEAD"), "the commits to be pushed")


BENCHMARKS = [
    Benchmark(
        name="push",
        work="`git push` of 100 checked commits",
        contenders=contenders,
        targets=[Target(NO_HOOKS, extra_seconds=0.1)],
        rounds=15,
    ),
]
