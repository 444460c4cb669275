r"""Makes the one commit that a branch lands as when it is squashed.

    o---M            main
     \
      A---B---C      wt/feature
       \
        S            the tree of C, on the parent of A

S stands in for the branch: the gates judge it, and the replay picks it. What A added and C removed is not in it.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence

from gitext.errors import Refusal
from gitext.gates.messages import squashed_message
from gitext.gates.messages.presets import MessageRules, rules_for
from gitext.gates.messages.ranges import judge_commits
from gitext.gates.verify import verdicts
from gitext.gates.verify.span import Span
from gitext.git import cherry_pick, diffs, history
from gitext.git.history import Commit
from gitext.git.subtrees import find_subtrees
from gitext.project.config.model import Config
from gitext.project.project import Project
from gitext.workflow.landing import stacking
from gitext.workflow.landing.request import AdmittedRequest, LandingRequest, spell_finish
from gitext.workflow.worktrees.own_work import OwnWork


def squash_if_asked(
    project: Project, request: LandingRequest, work: OwnWork, default_tip: str, configs: Sequence[Config]
) -> tuple[Commit, ...] | None:
    """Returns the commit that stands in for the branch's own, or none if together they change nothing.

    The result is None for a branch that lands as it is.
    """
    if not work.commits or not (configs[0].landing.squash if request.squash is None else request.squash):
        return None
    repo, first = project.repo, work.commits[0]
    is_lone = len(work.commits) == 1 and not first.is_merge
    if is_lone and request.message is None:
        return None
    parent = _find_parent(project, request, work, default_tip)
    tree = repo.tree_of(request.tip)
    if parent and tree == repo.tree_of(parent):
        return ()
    message = _write_message(project, request, work.commits, configs, parent)
    if message is None:
        raise _build_message_refusal(request)
    if is_lone and message == first.message:
        return None
    parents = (parent,) if parent else ()
    made = cherry_pick.recommit(
        repo, first.id, tree=tree, parents=parents, message=message, committer=request.committer
    )
    return (Commit(id=made, tree=tree, parents=parents, message=message),)


def _find_parent(project: Project, request: LandingRequest, work: OwnWork, default_tip: str) -> str | None:
    """Finds the commit against which the branch's tip shows the branch's own work, and nothing else."""
    if not any(commit.is_merge for commit in work.commits):
        _refuse_enclosed_commits(project, request, work)
        return next(iter(work.commits[0].parents), None)
    if work.inherited or find_subtrees(project.repo, work.commits).merges:
        merged = f"commits that left {project.default_branch}" if work.inherited else "a subtree, which needs its merge"
        raise Refusal(
            "CANNOT_SQUASH",
            f"{request.branch} cannot be squashed: it has merged {merged}.",
            remediation=f"{spell_finish(request)} --no-squash",
            fields={"branch": request.branch},
        )
    return cherry_pick.join_merge_bases(project.repo, request.tip, [default_tip, *work.others])


def _refuse_enclosed_commits(project: Project, request: LandingRequest, work: OwnWork) -> None:
    """Refuses if a commit that must be left out comes after one of the branch's own: the tip's tree has its changes."""
    after_first = history.commit_ids(project.repo, [request.tip], [work.commits[0].id]) if work.left_out else []
    if not set(after_first).isdisjoint(work.left_out):
        raise Refusal(
            "CANNOT_SQUASH",
            f"{request.branch} cannot be squashed yet: among its commits are others' that must be left out.",
            remediation=stacking.word_update(request.label, request.path or ""),
            fields={"branch": request.branch},
        )


def _write_message(
    project: Project, request: LandingRequest, commits: Sequence[Commit], configs: Sequence[Config], parent: str | None
) -> str | None:
    """Writes the squashed commit's message, or returns None if none was given and the commits offer none."""
    repo = project.repo
    policies: list[MessageRules] = [rules_for(config.commit) for config in configs if request.override is None]
    size = None
    if any(rules.max_changed_lines for rules in policies):
        size = diffs.size_between(repo, parent or history.empty_tree(repo), repo.tree_of(request.tip))
    written = [commit for commit in commits if not commit.is_merge]
    authors = [history.read_object(repo, commit.id).identity("author") for commit in (commits[0], *written)]
    people = [f"{author.name} <{author.email}>" for author in authors]
    return squashed_message.compose(written, request.message, people, policies, size)


def _build_message_refusal(request: LandingRequest) -> Refusal:
    return Refusal(
        "MESSAGE_REFUSED",
        f"{request.branch} was not landed: the policy allows none of its messages for the squashed commit.",
        remediation=f"{spell_finish(request)} --squash -m MESSAGE",
        fields={"branch": request.branch},
    )


def judge_message(project: Project, request: LandingRequest, squashed: Sequence[Commit], config: Config) -> None:
    """Judges the message of the squashed commit, which nobody can amend as it is on no branch."""
    try:
        judge_commits(project, squashed, config, allow_fixups=False)
    except Refusal as refusal:
        raise refusal.replace(remediation=f"{spell_finish(request)} --squash -m MESSAGE") from None


def refuse_lost_approvals(project: Project, admitted: AdmittedRequest) -> None:
    """Refuses a squash that would propose an approved commit as part of a change that nobody has approved."""
    request, config = admitted.request, admitted.configs[0]
    if not admitted.squashed or request.override is not None:
        return
    if config.verify.verdicts == "off" or not verdicts.has_verdicts(project):
        return
    (squashed,) = admitted.squashed
    span = Span(project, admitted.default_tip, request.tip, config, [*admitted.commits, squashed])
    approved = verdicts.find_approved(span)
    if approved and squashed.id not in approved:
        raise Refusal(
            "VERDICT_MISSING",
            f"{request.branch} was not landed: squashing makes a new change, which would lose its commits' approvals.",
            details=[f"To squash it even so, first have a reviewer run: git repo verdict approve {squashed.id[:12]}"],
            remediation=f"{spell_finish(request)} --no-squash",
            fields={"branch": request.branch, "commit": squashed.id},
        )


@contextlib.contextmanager
def offer_for_refused_messages(
    project: Project, request: LandingRequest, work: OwnWork, configs: Sequence[Config]
) -> Iterator[None]:
    """Makes `--squash` the hint for refused messages that would otherwise take an interactive rebase."""
    try:
        yield
    except Refusal as refusal:
        if refusal.code != "MESSAGE_REFUSED" or refusal.remediation.startswith("git commit --amend"):
            raise
        try:
            parent = _find_parent(project, request, work, project.default_or_upstream_tip() or request.tip)
        except Refusal:
            raise refusal from None
        has_message = _write_message(project, request.replace(message=None), work.commits, configs, parent)
        command = f"{spell_finish(request)} --squash" + ("" if has_message else " -m MESSAGE")
        raise refusal.replace(remediation=command) from None
