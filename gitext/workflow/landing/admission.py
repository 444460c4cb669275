"""Judges a branch by every rule that can be decided without running a check."""

from __future__ import annotations

from gitext.checks import ci_files
from gitext.errors import Refusal
from gitext.gates.contents.gate import judge_contents
from gitext.gates.messages.ranges import judge_commits
from gitext.git import cherry_pick, diffs, history, work_tree_files, worktrees
from gitext.git.diffs import Change
from gitext.project.config.loading import REPAIR_CONFIG, ConfigError, is_config
from gitext.project.config.model import BASELINE_PATH, Config
from gitext.project.project import Project
from gitext.project.records.kinds import LandingRecord
from gitext.text import shell_word
from gitext.workflow.landing import squash
from gitext.workflow.landing.borrowed_work import find_loans
from gitext.workflow.landing.request import AdmittedRequest, LandingRequest, Loan
from gitext.workflow.worktrees.own_work import OwnWork
from gitext.workflow.worktrees.stacks import Stack, find_stack


def admit(
    project: Project,
    request: LandingRequest,
    default_tip: str,
    merges: tuple[LandingRecord, ...] = (),
    *,
    targets_parent: bool = False,
) -> AdmittedRequest:
    """Works out what the branch would land on `default_tip`, and refuses it if its commits break a rule.

    A branch that holds another's commits is not judged yet, since those may land first. `merges` are landings that the
    forge has reported and that may not be on record. With `targets_parent`, a stacked branch is judged without
    its parent's commits, as its pull request will show it.
    """
    stack = find_stack(project, request.branch, request.tip, default_tip, request.label, merges)
    work = stack.work
    changed = _list_changes(project, work, request.tip, default_tip)
    changes_config = any(is_config(change.path) for change in changed)
    configs = _choose_configs(project, request, default_tip, changes_config) if work.commits else ()
    if configs:
        paths = (change.path for change in changed)
        here = ci_files.take_edited_off_ci(project.repo, configs[0], default_tip, paths)
        # A job is part of its check's definition, so a branch that edits one changes the config.
        if here != configs[0]:
            changes_config = True
            configs = configs if request.accept_config else (here, configs[-1])
    _refuse_stranded_submodules(project, request, changed)
    is_gated = request.override is None
    borrowed = find_loans(project, request.branch, request.tip, default_tip, request.label, work) if is_gated else ()
    # A lender's new config may be the one that has to judge this branch.
    may_follow = targets_parent or (request.lands_stack and not changes_config)
    link = _find_link(stack, borrowed) if may_follow else None
    work, follows = link or work, link is not None
    is_judged = follows or not borrowed
    squashed = squash.squash_if_asked(project, request, work, default_tip, configs) if is_judged else None
    if is_gated and is_judged:
        for config in configs:
            if squashed is None:
                with squash.offer_for_refused_messages(project, request, work, configs):
                    judge_commits(project, work.commits, config, allow_fixups=True)
            else:
                squash.judge_message(project, request, squashed, config)
            if landing := work.commits if squashed is None else squashed:
                judge_contents(project, landing, config, run=True, may_raise_baseline=request.accept_config)
    # An accepted baseline goes on record as an accepted config does.
    changes_config |= request.accept_config and any(change.path == BASELINE_PATH for change in changed)
    return AdmittedRequest(
        request=request,
        default_tip=default_tip,
        work=work,
        configs=configs,
        changes_config=changes_config,
        loans=borrowed,
        follows=follows,
        squashed=squashed,
    )


def _find_link(stack: Stack, loans: tuple[Loan, ...]) -> OwnWork | None:
    """Finds what the branch would land right behind its parent, if it waits for that and has anything of its own."""
    lent = {commit for loan in loans for commit in loan.commits}
    own = tuple(commit for commit in stack.own if commit.id not in lent)
    if not (own and any(loan.name == stack.parent for loan in loans)):
        return None
    # The parent answers for what it had from its own parent, and may leave that out.
    passed_on = tuple(commit for commit in stack.borrowed if commit not in lent)
    return stack.work.replace(commits=own, superseded=(*stack.work.superseded, *passed_on))


def _list_changes(project: Project, work: OwnWork, tip: str, default_tip: str) -> list[Change]:
    """Lists the file changes that the branch's own commits make."""
    if not work.commits:
        return []
    changed = diffs.in_commits(project.repo, [commit.id for commit in work.commits])
    if any(commit.is_merge for commit in work.commits):
        # A merge can hold edits of its own.
        base = history.merge_base(project.repo, default_tip, tip) or history.empty_tree(project.repo)
        changed += diffs.between(project.repo, base, tip)
    return changed


def _choose_configs(
    project: Project, request: LandingRequest, default_tip: str, changes_config: bool
) -> tuple[Config, ...]:
    """Chooses the configs that judge the branch.

    That is the default branch's config. A branch that changes it must satisfy the new one too, or only the new one if a
    person has accepted it or there is no valid old one.
    """
    try:
        current = project.config_for(default_tip, project.default_branch)
        if current is None and changes_config and (upstream := project.upstream_tip()):
            # The local branch dates from before a teammate adopted gitext, so this is no adoption.
            current = project.config_at(upstream, project.default_branch)
    except ConfigError as error:
        if not changes_config:
            raise error.replace(remediation=REPAIR_CONFIG) from error
        current = None
    if not changes_config:
        return (current or request.uncommitted_config or Config(),)
    merged = cherry_pick.merge_commits(project.repo, default_tip, request.tip)
    # With a conflict in the file the replay drops this branch anyway.
    source = request.tip if any(map(is_config, merged.conflicts)) else merged.tree
    proposed = project.config_at(source, request.branch) or Config()
    if current is None or current == proposed or request.accept_config:
        return (proposed,)
    return (current, proposed)


def _refuse_stranded_submodules(project: Project, request: LandingRequest, changed: list[Change]) -> None:
    """Refuses a branch that points a submodule at a commit which only its worktree has.

    A linked worktree's submodules live in its admin directory, so their unpushed commits would go with it.
    """
    main_root = worktrees.main_root(project.repo)
    if request.path in (None, main_root):
        return
    for change in changed:
        if change.new.mode != diffs.GITLINK:
            continue
        here = f"{request.path}/{change.path}"
        in_main_checkout = main_root and work_tree_files.has_commit(f"{main_root}/{change.path}", change.new.id)
        if not in_main_checkout and work_tree_files.is_unpushed(here, change.new.id):
            raise Refusal(
                "SUBMODULE_UNPUBLISHED",
                f"{request.branch} was not landed: commit {change.new.id[:12]} of the submodule {change.path} "
                "exists only in this worktree.",
                remediation=f"git -C {shell_word(here)} push origin {change.new.id}:refs/heads/NAME",
                fields={"path": change.path, "commit": change.new.id},
            )
