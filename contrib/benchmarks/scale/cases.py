"""Each command as users call it, beside the plain git that does its unavoidable work."""

from __future__ import annotations

from dataclasses import dataclass

CLICK = "python -c 'import click'"
JSON = "python -I -S -c 'import json'"


@dataclass(frozen=True)
class Case:
    """Shell lines, run in the main checkout. `$N` differs in each round, and `$G` is git with no hooks."""

    name: str
    command: str
    git: str = "$G rev-parse HEAD"
    python: str = CLICK
    before: str = ":"
    """Untimed, before the command and again before its floor."""
    after: str = ":"
    after_git: str = ":"


WORK = "cd .worktrees/work && "
EDIT = "echo $N > src/0/0/step0.py"
COMMIT = f"{EDIT} && $G commit -qm 'fix: edit' src/0/0/step0.py"
NOTE = "$G notes --ref=floor append -m $N HEAD"
# Records on the remote cannot be read without a fetch, even one that turns out to bring nothing.
FETCH = "$G fetch -q --no-tags origin '+refs/notes/repo/*:refs/floor-copies/*'"
BOTH_WAYS = "$G fetch -q origin refs/notes/repo/landings && $G push -q origin refs/notes/repo/landings"
DOCUMENT = "$G update-ref refs/floor $($G commit-tree -m $N $($G mktree </dev/null))"
PLANS = "$G for-each-ref refs/repo"
PLAN = "printf '# Plan %s\\n## Goal\\nA.\\n## Steps\\n- [ ] b\\n## Verify\\n- [ ] c\\n' $N > ../plan.md"
EACH_STATUS = "for tree in .worktrees/*; do $G -C $tree status --porcelain; done"
# To see that a hook fires, `doctor` must have git start its Python.
EACH_HOOK = " && ".join([f"$G rev-parse --git-dir && {JSON}"] * 3)
ADD = "git-repo worktree add new$N"
READY = f"{ADD} && cd .worktrees/new$N && echo $N > new$N && $G add new$N && $G commit -qm 'feat: add' && $G status"
DROP = "$G worktree remove --force .worktrees/new$N; $G branch -qD wt/new$N"
LAND = (
    "$G -C .worktrees/new$N status --porcelain && $G -C ../plain checkout -q --detach wt/new$N && "
    f"$G -C ../plain clean -qfdx && $G merge -q --ff-only wt/new$N && {NOTE} && "
    "$G worktree remove .worktrees/new$N && $G branch -qd wt/new$N"
)
LANDED = f"{READY} && cd ../.. && git-repo worktree finish new$N"
CHECKOUT = "$G worktree add -q -b wt/new$N .worktrees/new$N"
TAKE_BACK = f"$G reset -q --keep HEAD~ && {NOTE} && $G worktree add -q -b wt/new$N .worktrees/new$N ORIG_HEAD"
# A pass counts only for files that did not change meanwhile, which takes a look before and a look after.
IN_PLACE = f"$G status --porcelain && $G status --porcelain && {NOTE}"
CLEAN = (
    "$G status --porcelain && $G -C ../plain checkout -q --detach main && $G -C ../plain clean -qfdx && "
    f"$G -C ../plain diff --quiet && {NOTE}"
)
TOOL_CALL = (
    """echo '{"hook_event_name":"PreToolUse","cwd":"'$PWD'","session_id":"a","tool_name":"Bash","""
    """"tool_input":{"command":"git reset --hard"}}' | sh .git/gitext/shims/agent claude-code PreToolUse | grep deny"""
)
PUSH = "push -q origin wt/work:side$N"
# These rows need files of their own, which must not stay behind for the others.
PLAIN = "cd ../plain && "
TIDY = PLAIN + "$G clean -qfd"
SEAL = PLAIN + "git-repo env init && echo value | git-repo env set KEY --scope local"
PAGE = PLAIN + "mkdir -p docs && printf '# Page\\n\\nText.\\n' > docs/page.md && git-repo docs"
WITH_FILES = {"after": TIDY, "after_git": TIDY}

CASES = [
    Case("commit hooks", WORK + "git commit -qam 'fix: edit'", WORK + "$G commit -qam 'fix: edit'", JSON, WORK + EDIT),
    Case("pre-push hook", f"git {PUSH}", f"$G {PUSH}", JSON, WORK + COMMIT),
    Case("agent hook", TOOL_CALL, python=JSON),
    Case("status", "git-repo status", f"$G worktree list && {EACH_STATUS}"),
    Case("worktree list", "git-repo worktree list", "$G worktree list"),
    Case("worktree add", ADD, CHECKOUT, after=DROP, after_git=DROP),
    Case("worktree finish", "git-repo worktree finish new$N", LAND, before=READY),
    Case("worktree remove", "git-repo worktree remove new$N", "$G worktree remove .worktrees/new$N", before=READY),
    Case(
        "worktree restore",
        "git-repo worktree restore new$N",
        CHECKOUT,
        before=f"{ADD} && git-repo worktree remove new$N",
        after=DROP,
        after_git=DROP,
    ),
    Case("undo", "git-repo undo", TAKE_BACK, before=LANDED, after=DROP, after_git=DROP),
    Case("worktree prune", "git-repo worktree prune", f"$G branch --merged && {EACH_STATUS}"),
    Case("check", "git-repo check", IN_PLACE, before=EDIT, after="$G checkout -q src/0/0"),
    Case("check, passed before", "git-repo check", "$G status --porcelain", before="$G checkout -q src/0/0"),
    Case("check --clean", "git-repo check --clean --no-cache", CLEAN),
    Case("lint-message", "git-repo lint-message --range main~100..main", "$G log main~100..main"),
    Case("verify", "git-repo verify main~100..main", f"{FETCH} && $G log -p main~100..main"),
    Case("sync", "git-repo sync", BOTH_WAYS),
    Case("push", WORK + "git-repo push", f"$G ls-remote origin wt/work && $G {PUSH}", before=WORK + COMMIT),
    Case("ci record", "git-repo ci record --name job$N --status success --no-share main~50", NOTE),
    Case("ci status", "git-repo ci status main~50", f"{FETCH} && $G notes --ref=repo/ci show main~50"),
    Case("verdict", "git-repo verdict approve main~$((N % 50))", f"$G show main && {NOTE}"),
    Case("plan save", "git-repo plan save ../plan.md", f"{PLANS} && {DOCUMENT}", before=PLAN),
    Case("plan tick", "git-repo plan tick 2 1", f"{PLANS} && {DOCUMENT}", before="git-repo plan tick 2 1 --undo"),
    Case("plan approve", "git-repo plan approve 1 -m $N", f"{PLANS} && {NOTE}"),
    Case("plan show", "git-repo plan show 1", PLANS),
    Case("plan list", "git-repo plan list", PLANS),
    Case("next", "git-repo next", f"{PLANS} && $G worktree list"),
    Case("context", "git-repo context 1", f"{PLANS} && $G worktree list"),
    Case("graph", "git-repo graph", PLANS),
    Case("lessons add", "git-repo lessons add slip$N --title T --paths 'a/**' --mistake M --fix F", DOCUMENT),
    Case("lessons match", "git-repo lessons match src/0/0/step0.py"),
    Case("map", "git-repo map", "$G ls-tree -r HEAD && $G status --porcelain"),
    Case("run", "git-repo run nothing", "$G rev-parse HEAD && sh -c true"),
    Case("env get", PLAIN + "git-repo env get KEY", before=SEAL, **WITH_FILES),
    Case("docs --check", PLAIN + "git-repo docs --check", PLAIN + "$G ls-files -co", before=PAGE, **WITH_FILES),
    Case(
        "agents sync --check",
        PLAIN + "git-repo agents sync --check",
        before=PLAIN + "git-repo agents sync",
        **WITH_FILES,
    ),
    Case("inbox list", "git-repo inbox list"),
    Case("release --dry-run", "git-repo release --dry-run", "$G tag --merged && $G log -30"),
    Case(
        "doctor",
        "git-repo doctor",
        f"$G branch --merged && $G worktree list && {EACH_HOOK}",
        before="git-repo doctor --fix",
    ),
]
