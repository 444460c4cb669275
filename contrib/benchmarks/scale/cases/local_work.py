"""Setting up, worktrees, landing and checks."""

from __future__ import annotations

from contrib.benchmarks.scale.cases.case import CLEAN_RUN, EDIT, FETCH, NOTE, PLANS, SIBLING, WORK, Case

EACH_STATUS = "for tree in .worktrees/*; do $G -C $tree status --porcelain; done"
# To see that a hook fires, `doctor` must have git start its Python.
EACH_HOOK = " && ".join(["$G rev-parse --git-dir && python -I -S -c 'import json'"] * 3)
ADD = "git-repo worktree add new$N"
# Deleting a file costs less before it has reached the disk, which would leave the result to chance.
READY = (
    f"{ADD} && cd .worktrees/new$N && echo $N > new$N && $G add new$N && $G commit -qm 'feat: add' && $G status && sync"
)
TWO_COMMITS = f"{READY} && echo more >> new$N && $G commit -qam 'feat: add more' && sync"
DROP = "$G worktree remove --force .worktrees/new$N; $G branch -qD wt/new$N; :"
LAND = (
    "$G -C .worktrees/new$N status --porcelain && $G log -p main..wt/new$N && "
    f"$G -C ../plain checkout -q --detach wt/new$N && {CLEAN_RUN} && {NOTE} && "
    f"$G merge -q --ff-only wt/new$N && {NOTE} && "
    "$G worktree remove .worktrees/new$N && $G branch -qd wt/new$N"
)
LANDED = f"{READY} && cd ../.. && git-repo worktree finish new$N"
# No lander starts while its lock is taken, so the ticket stays in the queue.
WITHOUT_LANDER = (
    "python -c 'import os, subprocess, sys; from gitext.locks import Lock; "
    'lock = Lock(f".git/gitext/locks/lander-{os.geteuid()}"); lock.acquire(); '
    "sys.exit(subprocess.call(sys.argv[1:]))'"
)
QUEUED = f"{READY} && cd ../.. && {WITHOUT_LANDER} git-repo worktree finish new$N --no-wait"
UNQUEUE = f"git-repo queue cancel new$N; {DROP}"
CHECKOUT = "$G worktree add -q -b wt/new$N .worktrees/new$N"
TAKE_BACK = f"$G reset -q --keep HEAD~ && {NOTE} && {CHECKOUT} ORIG_HEAD"
# A pass counts only for files that did not change meanwhile, which takes a look before and a look after.
IN_PLACE = f"$G status --porcelain && sh -c true && $G status --porcelain && {NOTE}"
CLEAN = f"$G status --porcelain && $G -C ../plain checkout -q --detach main && {CLEAN_RUN} && {NOTE}"
POST = "python $BENCHMARKS/post.py"

CASES = [
    Case("init", "git-repo init", f"$G config --list && {FETCH}", before="git-repo uninstall", after="git-repo init"),
    Case("uninstall", "git-repo uninstall", "$G worktree list", before="git-repo init", after="git-repo init"),
    Case(
        "doctor",
        "git-repo doctor",
        f"$G branch --merged && $G worktree list && {EACH_HOOK}",
        before="git-repo doctor --fix",
    ),
    Case("shell-init", "git-repo shell-init bash", "$G version"),
    Case("status", "git-repo status", f"$G worktree list && {EACH_STATUS}"),
    Case(
        "status --all-repos",
        "git-repo status --all-repos",
        f"$G worktree list && {EACH_STATUS} && {SIBLING}$G worktree list",
    ),
    Case("worktree env", "git-repo worktree env work", "$G worktree list"),
    Case("worktree list", "git-repo worktree list", "$G worktree list"),
    Case("worktree add", ADD, CHECKOUT, after=DROP),
    Case(
        "worktree adopt",
        "git-repo worktree adopt .worktrees/new$N",
        "$G worktree list",
        before=f"{CHECKOUT} --no-checkout",
        after=DROP,
    ),
    Case(
        "worktree tie",
        "git-repo worktree tie work --plan 5",
        PLANS,
        after="git-repo worktree tie work --none",
    ),
    Case("worktree finish", "git-repo worktree finish new$N", LAND, before=READY),
    Case("worktree finish --squash", "git-repo worktree finish new$N --squash", LAND, before=TWO_COMMITS),
    Case(
        "worktree update",
        "git-repo worktree update new$N",
        "$G -C .worktrees/new$N rebase -q main",
        before=f"{READY} && $G rebase -q --onto main~ main",
        after=DROP,
    ),
    Case("queue list", "git-repo queue list", "$G worktree list"),
    Case("queue cancel", "git-repo queue cancel new$N", "$G worktree list", before=QUEUED, after=UNQUEUE),
    Case("queue run", "git-repo queue run"),
    Case("queue stats", "git-repo queue stats"),
    Case("worktree remove", "git-repo worktree remove new$N", "$G worktree remove .worktrees/new$N", before=READY),
    Case(
        "worktree restore",
        "git-repo worktree restore new$N",
        CHECKOUT,
        before=f"{ADD} && git-repo worktree remove new$N",
        after=DROP,
    ),
    Case("undo", "git-repo undo", TAKE_BACK, before=LANDED, after=DROP),
    Case("worktree prune", "git-repo worktree prune", f"$G branch --merged && {EACH_STATUS}"),
    Case("check", "git-repo check", IN_PLACE, before=EDIT, after="$G checkout -q src/0/0"),
    Case("check, passed before", "git-repo check", "$G status --porcelain"),
    Case("check --clean", "git-repo check --clean --no-cache", CLEAN),
    Case("lint-message", "git-repo lint-message --range main~100..main", "$G log main~100..main"),
    Case("override", "git-repo override --reason $N -- git version", f"$G version && {NOTE}"),
    Case("run", "git-repo run nothing", "$G rev-parse HEAD && sh -c true"),
    Case("run --brief", "git-repo run --brief -- true", "$G rev-parse HEAD && sh -c true"),
    Case("inbox list", "git-repo inbox list --owner me", before=POST),
    Case("inbox claim", "git-repo inbox claim --owner me --lease $N", before=POST, after="git-repo inbox ack $N"),
    Case("inbox ack", "git-repo inbox ack $N", before=f"{POST} && git-repo inbox claim --owner me --lease $N"),
    Case("inbox send", "git-repo inbox send work hello", after=f"{WORK}git-repo inbox drain"),
    Case("agents release", "git-repo agents release work"),
    Case("status, a line", "git-repo status --line", before="git-repo status"),
    Case("inbox drain", "git-repo inbox drain --owner me", before=POST),
]
