"""Says which git commands a coding agent may not run."""

from __future__ import annotations

from gitext.agents.shell.model import GitCall, resolve_path
from gitext.agents.tool_rules import START_A_WORKTREE, ToolCallFacts, refuse_hook_bypass, refuse_reference_change
from gitext.errors import Refusal
from gitext.git.command_line import Options

# The options of each command that take the next word as their value.
_VALUED = {
    "commit": "-m -F -C -c -t --message --file --author --date --fixup --squash --trailer",
    "merge": "-m -F -s -X --message --file --strategy --strategy-option",
    "push": "-o --push-option --repo --receive-pack --exec",
    "rebase": "-x -s -X --exec --onto --strategy --strategy-option",
    "checkout": "-b -B --orphan",
    "switch": "-c -C --create --force-create --orphan",
    "restore": "-s --source",
    "clean": "-e --exclude",
    "stash": "-m --message",
    "notes": "--ref -m -F -c -C --message --file",
    "config": "-f --file --type --default --comment",
    "update-ref": "-m",
    "filter-repo": "--refs --path --path-glob --path-regex --path-rename --subdirectory-filter --target",
    "filter-branch": "-d --setup --original --subdirectory-filter --env-filter --tree-filter --index-filter "
    "--parent-filter --msg-filter --commit-filter --tag-name-filter",
    "branch": "-u --set-upstream-to --contains --merged --no-merged --points-at --sort --format",
}
_RUN_HOOKS = ("commit", "push", "merge", "pull", "rebase", "am", "cherry-pick", "revert")
MAKE_COMMITS = ("commit", "merge", "cherry-pick", "revert", "am", "rebase", "push")
_CHANGE_A_CHECKOUT = (*MAKE_COMMITS, "add", "checkout", "mv", "pull", "reset", "restore", "rm", "switch", "update-ref")
_ONLY_READ = (
    "status",
    "log",
    "diff",
    "show",
    "rev-parse",
    "ls-files",
    "grep",
    "blame",
    "describe",
    "cat-file",
    "clone",
)
_SKIP_VARIABLES = {"HUSKY": ("0",), "LEFTHOOK": ("0", "false")}
_OWN_REFS = ("refs/notes/repo/", "refs/repo/", "refs/gitext/", "refs/gitext-")


def may_run_hooks(git: GitCall) -> bool:
    """Tells whether the command could commit, push or move a branch."""
    return git.command not in (*_ONLY_READ, "add")


def judge_git(git: GitCall, facts: ToolCallFacts) -> Refusal | None:
    """Refuses a git command that skips the hooks, rewrites a guarded ref or endangers other people's work."""
    if git.command in _ONLY_READ:
        return None
    options = _read_options(git)
    if options.has("-h --help"):
        return None
    place = facts.place(git.work_tree) if git.work_tree else None
    if place and place.is_reference and (git.command in _CHANGE_A_CHECKOUT or _endangers_work(git, options, facts)):
        return refuse_reference_change(f"git {git.command} was not run")
    zone = place.zone if place else None
    if zone in ("elsewhere", "above") and not (git.command == "config" and options.has("--global --system")):
        return None
    if way := _find_way_around_hooks(git, options):
        return refuse_hook_bypass(way)
    if facts.role == "implementer" and git.command in MAKE_COMMITS and not options.has("--dry-run"):
        message = f"An implementer leaves committing to its reviewer, so git {git.command} was not run."
        return Refusal(
            "IMPLEMENTER_COMMITS", message, remediation="Leave the changes in the worktree, and report them."
        )
    if ref := next((ref for ref in _list_rewritten_refs(git, options, facts) if _is_guarded(ref, facts)), None):
        return _refuse_ref_rewrite(ref)
    if zone == "main-checkout" and _endangers_work(git, options, facts):
        return Refusal(
            "MAIN_CHECKOUT_SHARED",
            f"This git {git.command} could destroy uncommitted work in the main checkout, so it was not run.",
            remediation=f"Work in a worktree of your own, where it is allowed: {START_A_WORKTREE}",
        )
    return None


def changes_work(git: GitCall, facts: ToolCallFacts) -> bool:
    """Tells whether the command changes the files or the branch of the checkout that it runs in."""
    if git.command in _ONLY_READ:
        return False
    options = _read_options(git)
    commits = git.command in MAKE_COMMITS and git.command != "push"
    return not options.has("-h --help --dry-run") and (commits or _endangers_work(git, options, facts))


def _read_options(git: GitCall) -> Options:
    return Options(git.arguments, _VALUED.get(git.command, ""), attached="-S -u" if git.command == "commit" else "")


def _find_way_around_hooks(git: GitCall, options: Options) -> str | None:
    if git.command == "config":
        return _find_hook_setting_change(options)
    if key := next(filter(_is_hook_setting, git.settings), None):
        return f"Setting {key}"
    if git.command not in _RUN_HOOKS or options.has("--dry-run"):
        return None
    if options.has("--no-verify") or (git.command == "commit" and options.has("-n")):
        return "--no-verify"
    skipping = [name for name, values in _SKIP_VARIABLES.items() if git.variables.get(name) in values]
    return next((f"Setting {name}" for name in (*skipping, "SKIP") if git.variables.get(name)), None)


def _find_hook_setting_change(options: Options) -> str | None:
    verb, *rest = options.all_operands or [""]
    is_verb = verb in ("set", "unset", "remove-section", "rename-section", "get", "list")
    key, *values = (rest or [""]) if is_verb else [verb, *rest]
    if verb in ("get", "list") or options.has("--get --get-all --get-regexp --list -l"):
        return None
    writes = is_verb or values or options.has("--unset --unset-all --remove-section")
    return f"Changing {key}" if writes and _is_hook_setting(key.lower()) else None


def _is_hook_setting(key: str) -> bool:
    return key == "core.hookspath" or key.startswith("hook.")


def _list_rewritten_refs(git: GitCall, options: Options, facts: ToolCallFacts) -> list[str]:
    """Lists the refs that the command would delete, force or set by hand. A branch may lack its prefix."""
    command, operands = git.command, options.all_operands
    if command == "push" and not options.has("-n --dry-run"):
        return _list_forced_by_push(git, options, facts)
    if command == "fetch" and not options.has("--dry-run"):
        forced = [spec for spec in operands[1:] if ":" in spec and (spec.startswith("+") or options.has("-f --force"))]
        return [spec.partition(":")[2] for spec in forced if not spec.partition(":")[2].startswith("refs/remotes/")]
    if command == "filter-repo" and not options.has("--analyze --dry-run --version --target"):
        return [*options.values("--refs"), *operands] if options.has("--refs") else [facts.default_branch]
    if command == "filter-branch":
        if "--all" in git.arguments or "--branches" in git.arguments:
            return [facts.default_branch]
        names = [word.rpartition("..")[2] or "HEAD" for word in operands] or ["HEAD"]
        return [facts.find_branch(git.work_tree) or "" if name == "HEAD" else name for name in names]
    if command == "update-ref":
        scripted = [line.split()[1] for line in (git.stdin or "").splitlines() if len(line.split()) > 1]
        return scripted if options.has("--stdin") else operands[:1]
    if command == "symbolic-ref":
        return operands[:1] if len(operands) > 1 or options.has("-d --delete") else []
    if command == "notes" and operands[:1] not in ([], ["list"], ["show"], ["get-ref"]):
        names = options.values("--ref") or [git.variables.get("GIT_NOTES_REF", "commits")]
        return ["refs/notes/" + names[-1].removeprefix("refs/").removeprefix("notes/")]
    if command == "branch" and not options.has("-r --remotes"):
        if options.has("-d -D --delete"):
            return operands
        if options.has("-m -M --move"):
            return operands if len(operands) > 1 else [*operands, facts.find_branch(git.work_tree) or ""]
        return operands[-1:] if options.has("-C") else operands[:1] if options.has("-f --force") else []
    return options.values("-B -C --force-create") if command in ("checkout", "switch") else []


def _list_forced_by_push(git: GitCall, options: Options, facts: ToolCallFacts) -> list[str]:
    forces = options.has("-f --force-with-lease -d --delete") or ("--force", None) in options.given
    if options.has("--mirror") or (forces and options.has("--all --branches")):
        return [facts.default_branch]
    targets = []
    for spec in options.all_operands[1:] or ([] if options.has("--tags") else ["HEAD"]):
        if forces or (spec.startswith(("+", ":")) and spec != ":") or ("*" in spec and options.has("--prune")):
            target = spec.removeprefix("+").rpartition(":")[2]
            targets.append(facts.find_branch(git.work_tree) or "" if target in ("HEAD", "@") else target)
    return targets


def _is_guarded(ref: str, facts: ToolCallFacts) -> bool:
    if "*" in ref:
        return any(
            name.startswith(ref.partition("*")[0]) for name in (*_OWN_REFS, f"refs/heads/{facts.default_branch}")
        )
    return ref.startswith(_OWN_REFS) or facts.is_protected(ref.removeprefix("refs/").removeprefix("heads/"))


def _refuse_ref_rewrite(ref: str) -> Refusal:
    if ref.startswith("refs/") and not ref.startswith("refs/heads/"):
        return Refusal(
            "RECORDS_BY_HAND", f"{ref} holds gitext's records, which only gitext writes.", remediation="git repo sync"
        )
    return Refusal(
        "BRANCH_PROTECTED",
        f"{ref.removeprefix('refs/heads/')} is protected, so it cannot be forced or deleted.",
        remediation="Land your work with git repo worktree finish, then: git repo push",
    )


def _endangers_work(git: GitCall, options: Options, facts: ToolCallFacts) -> bool:
    command, operands = git.command, options.operands
    if command == "reset":
        return options.has("--hard --merge --keep")
    if command == "restore":
        return options.has("-W --worktree") or not options.has("-S --staged")
    if command == "clean":
        return not options.has("-n --dry-run")
    if command == "stash":
        return operands[:1] not in (["list"], ["show"], ["create"], ["store"])
    if command == "rebase":
        return not options.has("--continue --abort --quit --show-current-patch")
    if command in ("checkout", "switch"):
        return _checkout_endangers_work(git, options, facts)
    if command == "apply":
        return facts.main_is_shared and not options.has("--check --stat --numstat --summary --cached")
    return (command == "read-tree" and options.has("-u")) or (command == "checkout-index" and options.has("-f --force"))


def _checkout_endangers_work(git: GitCall, options: Options, facts: ToolCallFacts) -> bool:
    operands = options.operands
    if (
        options.has("-f --discard-changes -p --patch --ours --theirs --pathspec-from-file")
        or ("--force", None) in options.given
    ):
        return True
    if git.command == "checkout" and not options.has("-b -B"):
        paths = [resolve_path(git.folder, word) for word in operands]
        if (
            options.after_dashes
            or len(operands) > 1
            or any(path and ("*" in path or facts.exists(path)) for path in paths)
        ):
            return True
    # Another branch would change the files under everyone who is using them.
    return facts.main_is_shared and operands not in ([], [facts.default_branch], ["HEAD"])
