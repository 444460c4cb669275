"""Makes the judgements of a push that a client and a server share: how refs move, and which commits are new."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from gitext.errors import Refusal
from gitext.gates.contents.env_edits import judge_env_edits
from gitext.gates.contents.gate import judge_contents
from gitext.gates.contents.secrets import judge_secrets
from gitext.gates.messages.ranges import judge_commits
from gitext.gates.messages.rules import FIXUP_PREFIXES
from gitext.gates.push import candidates, ref_rules
from gitext.gates.push.ref_rules import Protection, RefRules
from gitext.git import history
from gitext.git.history import Commit
from gitext.git.push_updates import commit_of
from gitext.git.refs import HEADS, TAGS, RefUpdate, list_refs
from gitext.git.repository import Repository
from gitext.project.config.model import Config
from gitext.project.project import Project
from gitext.project.sharing.record_refs import is_record_ref
from gitext.value import Value


def build_protection(
    project: Project, config: Config, published: Config | None, remote: str | None = None
) -> Protection:
    """Works out which refs are protected.

    The workflow is the one that the remote has already, or the commit that changes it could never be pushed.
    """
    rules = RefRules(
        default_branch=project.default_branch,
        protected=tuple({source.push.protected for source in (config, published or config)}),
        movable_tags=(published or config).push.movable_tags,
        needs_pull_request=published is not None and published.workflow == "pull-request",
        remote=remote,
    )
    return Protection(rules, project.cache)


class Destination(Value):
    """What is known to be published, before the push."""

    refs: dict[str, str]
    """The branches and tags of the receiving repository, by their names there."""
    elsewhere: tuple[str, ...] = ()
    """The tips of other people's work that other remotes hold."""
    merged_tip: str | None = None
    """The default branch of the project's own remote."""


class Arrival(Value):
    """The commits that a push adds to one protected branch, or to all of its other refs."""

    commits: list[Commit]
    protected: RefUpdate | None = None
    joining: tuple[Commit, ...] = ()
    """All that the protected branch gains, with the commits that were published on other branches before."""


def holds_work(update: RefUpdate) -> bool:
    """Says whether the ref is a branch or a tag."""
    return update.ref.startswith((HEADS, TAGS))


def judge_other_refs(project: Project, updates: Sequence[RefUpdate], published: str) -> None:
    """Judges refs that are no branch, tag or record, such as Gerrit's `refs/for/`. They answer only for secrets."""
    others = (update.new for update in updates if not holds_work(update) and not is_record_ref(update.ref))
    if tips := [tip for other in others if (tip := commit_of(project.repo, other))]:
        known = [
            *list_refs(project.repo, published).values(),
            *(commit_of(project.repo, update.old) for update in updates),
        ]
        commits = history.commits(project.repo, tips, list(filter(None, known)))
        judge_secrets(project, commits, project.gate_config().secrets)
        judge_env_edits(project, commits)


def relate_tips(repo: Repository, update: RefUpdate) -> ref_rules.Relation:
    """Says how the pushed commit relates to the one that the remote has."""
    if update.old is None or update.new is None:
        return ref_rules.ADVANCES
    old, new = commit_of(repo, update.old), commit_of(repo, update.new)
    if old is None:
        return ref_rules.UNFETCHED
    return ref_rules.ADVANCES if new and history.is_ancestor(repo, old, new) else ref_rules.REWRITES


def judge_move(
    repo: Repository, update: RefUpdate, protection: ref_rules.Protection, there: Destination
) -> Refusal | None:
    if protection.covers_tag(update.ref):
        return ref_rules.judge_protected_tag(update)
    # One that the remote lists already is a branch of its own.
    if update.old is None and protection.is_lookalike(update.ref):
        return ref_rules.refuse_lookalike(update)
    if not protection.covers_branch(update.ref):
        return None
    rules = protection.rules
    new = commit_of(repo, update.new) if rules.needs_pull_request else None
    is_merged = bool(new and there.merged_tip and history.is_ancestor(repo, new, there.merged_tip))
    return ref_rules.judge_protected_branch(update, relate_tips(repo, update), rules, is_merged=is_merged)


def list_arrivals(
    repo: Repository, updates: Sequence[RefUpdate], protection: ref_rules.Protection, there: Destination
) -> list[Arrival]:
    """Lists the new commits: an arrival for each protected branch, and one for all the other refs."""
    tips = {update: tip for update in updates if (tip := commit_of(repo, update.new))}
    published = [*there.refs.values(), *there.elsewhere]
    protected = [update for update in tips if protection.covers_branch(update.ref)]
    found = []
    for update in protected:
        settled = [tip for ref, tip in there.refs.items() if protection.covers_branch(ref)]
        joining = history.commits(repo, [tips[update]], [*settled, *filter(None, [there.merged_tip])])
        new = set(history.commit_ids(repo, [tips[update]], published))
        # A fixup was welcome on the branch that it went to first, so it is judged again here.
        commits = [commit for commit in joining if commit.id in new or commit.subject.startswith(FIXUP_PREFIXES)]
        found.append(Arrival(commits=commits, protected=update, joining=tuple(joining)))
    if others := [tip for update, tip in tips.items() if update not in protected]:
        markers, commits = candidates.find_markers(repo, tips), history.commits(repo, others, published)
        found.append(Arrival(commits=[commit for commit in commits if commit.id not in markers]))
    return found


def judge_arrival(
    project: Project,
    arrival: Arrival,
    config: Config,
    excused: Callable[[Sequence[Commit]], set[str]],
    *,
    run: bool = False,
) -> None:
    """Judges the contents and messages of an arrival's commits.

    `excused` picks those that are exempt. It is slow, so it is asked only about an arrival that would be refused.
    """
    # Nothing excuses a secret: however it got here, it has not left yet.
    judge_contents(project, arrival.commits, config, run=run, excused=excused)
    allow_fixups = arrival.protected is None
    try:
        judge_commits(project, arrival.commits, config, allow_fixups=allow_fixups)
    except Refusal:
        passing = excused(arrival.commits)
        if not passing:
            raise
        remaining = [commit for commit in arrival.commits if commit.id not in passing]
        judge_commits(project, remaining, config, allow_fixups=allow_fixups)
