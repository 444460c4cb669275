"""The judgements that a client and a server share: how refs move, and which commits are new."""

from __future__ import annotations

from gitext.contents.env_edits import judge_env_edits
from gitext.contents.judging import judge_contents
from gitext.contents.secrets import judge_secrets
from gitext.errors import Refusal
from gitext.git import history
from gitext.git.pushed import commit_of
from gitext.git.refs import HEADS, TAGS, RefUpdate, listed
from gitext.messages.ranges import judge_commits
from gitext.policy import push
from gitext.policy.message import FIXUP_PREFIXES
from gitext.sharing.names import is_record_ref
from gitext.value import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from gitext.config.model import Config
    from gitext.git.history import Commit
    from gitext.git.repository import Repository
    from gitext.project import Project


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
    return update.ref.startswith((HEADS, TAGS))


def judge_other_refs(project: Project, updates: Sequence[RefUpdate], published: str) -> None:
    """A ref that is neither branch, tag nor record, such as Gerrit's `refs/for/`, answers only for secrets."""
    others = (update.new for update in updates if not holds_work(update) and not is_record_ref(update.ref))
    if tips := [tip for other in others if (tip := commit_of(project.repo, other))]:
        known = [*listed(project.repo, published).values(), *(commit_of(project.repo, it.old) for it in updates)]
        commits = history.commits(project.repo, tips, list(filter(None, known)))
        judge_secrets(project, commits, project.gate_config().secrets)
        judge_env_edits(project, commits)


def relation(repo: Repository, update: RefUpdate) -> str:
    if update.old is None or update.new is None:
        return push.ADVANCES
    old, new = commit_of(repo, update.old), commit_of(repo, update.new)
    if old is None:
        return push.UNFETCHED
    return push.ADVANCES if new and history.is_ancestor(repo, old, new) else push.REWRITES


def judge_move(repo: Repository, update: RefUpdate, protection: push.Protection, there: Destination) -> Refusal | None:
    if protection.covers_tag(update.ref):
        return push.judge_protected_tag(update)
    # One that the remote lists already is a branch of its own.
    if update.old is None and protection.is_lookalike(update.ref):
        return push.refuse_lookalike(update)
    if not protection.covers_branch(update.ref):
        return None
    rules = protection.rules
    new = commit_of(repo, update.new) if rules.needs_pull_request else None
    is_merged = bool(new and there.merged_tip and history.is_ancestor(repo, new, there.merged_tip))
    return push.judge_protected_branch(update, relation(repo, update), rules, is_merged=is_merged)


def arrivals(
    repo: Repository, updates: Sequence[RefUpdate], protection: push.Protection, there: Destination
) -> list[Arrival]:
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
        found.append(Arrival(commits=history.commits(repo, others, published)))
    return found


def judge_arrival(
    project: Project,
    arrival: Arrival,
    config: Config,
    excused: Callable[[Sequence[Commit]], set[str]],
    *,
    run: bool = False,
) -> None:
    """`excused` is slow to work out, so it is asked only about an arrival that would be refused."""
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
