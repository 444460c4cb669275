"""Git's hooks and the agent hosts' hooks."""

from __future__ import annotations

import json

from contrib.benchmarks.scale.cases.case import CLEAN_RUN, COMMIT, EDIT, MAP, PLANS, PUSH, WORK, Case

AT_COMMIT = """printf '[checks.quick]\\nrun = "true"\\nstages = ["commit"]\\n' >> .repo/config.toml"""
STAGED_RUN = f"$G -C ../plain read-tree -m -u $($G -C .worktrees/work write-tree) && {CLEAN_RUN}"
WITH_FIXER = (
    """printf '[checks.tidy]\\nrun = "! grep ugly src/0/0/step0.py"\\nfix = "echo $$ > src/0/0/step0.py"\\n"""
    """stages = ["commit"]\\nrestage = true\\n' >> .repo/config.toml"""
)
UGLY_EDIT = "echo ugly $N > src/0/0/step0.py"
RESTORE = f"$G -C ../plain reset -q --hard && {WORK}$G checkout -q .repo && git-repo worktree list"
AHEAD = "$G push -qf origin $($G commit-tree -p main -m 'fix: more' main^{tree}):refs/heads/main"


def _agent(event: str, **fields: object) -> str:
    payload = json.dumps({"hook_event_name": event, "session_id": "a", "cwd": "'$PWD'", **fields})
    return f"echo '{payload}' | sh $SHIMS/agent claude-code {event}"


def _tool(name: str, **given: str) -> str:
    return _agent("PreToolUse", tool_name=name, tool_input=given)


CASES = [
    Case("commit hooks", WORK + "git commit -qam 'fix: edit'", WORK + "$G commit -qam 'fix: edit'", before=WORK + EDIT),
    Case(
        "commit hooks, with a check",
        WORK + "git commit -qm 'fix: edit'",
        f"{STAGED_RUN} && {WORK}$G diff --cached --name-only && $G commit -qm 'fix: edit'",
        before=f"{WORK}{EDIT} && $G add src/0/0 && {AT_COMMIT} && git-repo worktree list",
        after=RESTORE,
    ),
    Case(
        "commit hooks, with a fixer",
        WORK + "git commit -qm 'fix: edit'",
        # The check, the fixer and the check again each need a clean copy.
        f"{STAGED_RUN} && {STAGED_RUN} && {STAGED_RUN} && {WORK}{EDIT} && $G add src/0/0 && $G commit -qm 'fix: edit'",
        before=f"{WORK}{UGLY_EDIT} && $G add src/0/0 && {WITH_FIXER} && git-repo worktree list",
        after=RESTORE,
    ),
    Case(
        "ref guard, a refused commit",
        "! git commit -q --allow-empty -m 'fix: edit'",
        f"{WORK}$G commit -q --allow-empty -m 'fix: edit' && ! $G merge-base --is-ancestor HEAD origin/main",
        before=f"$G status && {WORK}$G status",
    ),
    Case("ref guard, a pull", "git pull -q --ff-only origin main", "$G pull -q --ff-only origin main", before=AHEAD),
    Case("pre-push hook", f"git {PUSH}", f"$G {PUSH}", before=WORK + COMMIT),
    Case(
        "pre-receive hook",
        f"$G {PUSH}",
        f'$G {PUSH} --receive-pack="$G receive-pack"',
        before=f"{WORK}{COMMIT} && cd ../../../origin.git && git-repo init --server",
        after="cd ../origin.git && git-repo uninstall",
    ),
    Case("agent hook, a denial", _tool("Bash", command="git reset --hard") + " | grep deny"),
    Case("agent hook, an edit", WORK + _tool("Write", file_path="src/new.py")),
    Case("agent hook, a read", WORK + _tool("Read", file_path="src/0/0/step0.py")),
    Case("agent hook, a search", WORK + _tool("Bash", command="grep -r step ."), WORK + "$G ls-files -co"),
    Case("agent hook, a prompt", WORK + _agent("UserPromptSubmit")),
    Case(
        "agent hook, a start",
        WORK + _agent("SessionStart"),
        f"{PLANS} && $G worktree list && $G show refs/repo/plans/plan-4 && {WORK}{MAP}",
        before="git-repo worktree tie work --plan 5",
        after="git-repo worktree tie work --none",
    ),
    Case(
        "agent hook, a stop",
        WORK + _agent("Stop", session_id="'$N'"),
        WORK + "$G status --porcelain && $G rev-list main..HEAD",
        before=WORK + _agent("PreToolUse", session_id="'$N'", tool_name="Write", tool_input={"file_path": "a"}),
    ),
]
