"""Judges a push before it leaves this clone."""

from __future__ import annotations

import os
from collections.abc import Sequence

from gitext.checks import ci_passes, gate
from gitext.checks.pass_lookup import known_passes
from gitext.errors import NoAnswer, Refusal
from gitext.gates.contents.env_edits import find_env_edits
from gitext.gates.contents.secrets import judge_secrets, judge_tags
from gitext.gates.push import configs, exempt_commits, ref_rules, ref_updates, target_configs
from gitext.gates.push.destination import survey
from gitext.gates.push.target_configs import Judges
from gitext.gates.verify.rejections import refuse_rejected
from gitext.git import history, remotes
from gitext.git.command_line import calling_command
from gitext.git.history import Commit
from gitext.git.push_updates import (
    asks_for_dry_run,
    commit_of,
    grafted_commits,
    mirror_deletions,
    remote_named,
)
from gitext.git.refs import HEADS, RefUpdate
from gitext.plans.merge import record_sync
from gitext.project import override
from gitext.project.config.loading import CONFIG_PATH, PACKAGES_PATH, ConfigError
from gitext.project.config.model import CommitConfig, Config, checks_of
from gitext.project.project import Project
from gitext.project.records import store
from gitext.project.records.kinds import LandingRecord
from gitext.project.sharing.audience import refuse_publishing
from gitext.project.sharing.record_refs import is_record_ref
from gitext.text import shell_word, some

GATE = "push"


class CiPassMissing(NoAnswer):
    """The push needs passes that only the forge's CI can give. A hook does not wait for those; `push` does."""

    def __init__(self, view: Project, update: RefUpdate, config: Config, names: list[str]) -> None:
        super().__init__(
            "CHECK_UNKNOWN",
            f"CI has not passed {some(names)} on this content, so {update.branch} was not pushed.",
            fields={"commit": update.new, "left_to_ci": names},
            remediation=f"git repo push {shell_word(update.branch)}",
        )
        self.view, self.config, self.names = view, config, names


def judge_push(
    project: Project, remote: str, url: str, updates: Sequence[RefUpdate], preset: str | None = None
) -> None:
    """Raises unless every line may go. A `preset` takes the place of the `[commit]` table."""
    # `git push .` moves local branches, which is for the ref guard to judge.
    if remote == ".":
        return
    judge_updates(project, remote, url, [*updates, *mirror_deletions(project.repo, remote, url)], preset)


def judge_updates(
    project: Project, remote: str, url: str, updates: Sequence[RefUpdate], preset: str | None = None
) -> None:
    """Judges a push as `judge_push` does, for a caller that knows all that it will do."""
    try:
        _judge(project, remote, url, updates, preset)
    except (Refusal, NoAnswer, ConfigError):
        if not override.active(project):
            raise
        repo = project.repo
        work = [update for update in updates if ref_updates.holds_work(update)]
        subjects = {commit for update in work if (commit := commit_of(repo, update.new or update.old))}
        for subject in subjects or {repo.resolve("HEAD") or history.empty_tree(repo)}:
            override.lift(project, GATE, subject)


def share_records(project: Project, remote: str, updates: Sequence[RefUpdate]) -> None:
    """Sends the records ahead of a push that has passed, so that CI finds them. This never fails the push."""
    sends_work = any(update.new and ref_updates.holds_work(update) for update in updates)
    # Git has noted where the remote's refs are, and would reject its own push of one that sharing moved.
    sends_records = any(is_record_ref(update.ref) for update in updates)
    if os.environ.get(remotes.SHARES_ITSELF) or not sends_work or sends_records:
        return

    if asks_for_dry_run(calling_command().arguments):
        return
    if problem := record_sync.share(project, remote):
        project.listener.warn(problem)


def _judge(project: Project, remote: str, url: str, updates: Sequence[RefUpdate], preset: str | None) -> None:
    repo = project.repo
    verdicts = [
        ref_rules.judge_record_ref(update, loses_records=ref_updates.relate_tips(repo, update) != ref_rules.ADVANCES)
        for update in updates
        if is_record_ref(update.ref)
    ]
    if not all(ref_updates.holds_work(update) for update in updates):
        refuse_publishing(project, remote, updates)
    judge_tags(project, updates)
    ref_updates.judge_other_refs(project, updates, "refs/remotes/")
    work = [update for update in updates if ref_updates.holds_work(update)]
    if not work:
        ref_rules.enforce(verdicts)
        return

    there = survey(project, remote, url, work)
    config = _gate_config(project, work)
    published = project.valid_config_at(there.refs.get(project.default_ref) or there.merged_tip)
    protection = ref_updates.build_protection(project, config, published, remote_named(repo, remote))
    ref_rules.enforce([*(ref_updates.judge_move(repo, update, protection, there) for update in work), *verdicts])

    if grafted := grafted_commits(repo, work, [*there.refs.values(), *there.elsewhere]):
        judge_secrets(project, grafted, config.secrets)
    groups = target_configs.group_updates(project, work, protection, Judges(config=config, published=published))
    arrivals = [
        (arrival, judges)
        for judges, group in groups
        for arrival in ref_updates.list_arrivals(repo, group, protection, there)
    ]
    _learn_of_removed_keys(project, remote, work, [arrival for arrival, _judges in arrivals])
    # Every message comes before any check, which may take minutes.
    for arrival, judges in arrivals:
        _judge_commits(project, arrival, judges.config, preset)
        if update := arrival.protected:
            _fetch_reviews(project, arrival, there)
            trusted = there.refs.get(project.default_ref) or there.merged_tip
            refuse_rejected(project, arrival.joining, judges.config, trusted, f"{update.branch} was not pushed")
    for arrival, judges in arrivals:
        if update := arrival.protected:
            view, former = project.onto(judges.target), judges.published
            _require_checks(view, update, judges.config)
            if former and former != judges.config and (paths := _unjudged_config_changes(view, update)):
                _judge_by_former(project, arrival, update, former, preset, paths)


def _learn_of_removed_keys(
    project: Project, remote: str, updates: Sequence[RefUpdate], arrivals: Sequence[ref_updates.Arrival]
) -> None:
    """Fetches the default branch if the push edits sealed values, as a teammate may have removed a key.

    A push of the default branch needs no fetch, because git itself refuses one that is behind.
    """
    if any(update.ref == project.default_ref for update in updates):
        return
    if any(find_env_edits(project, arrival.commits) for arrival in arrivals):
        upstream = remotes.upstream(project.repo, project.default_branch)
        if upstream and upstream.remote == remote_named(project.repo, remote):
            remotes.fetch_if_moved(project.repo, upstream)


def _fetch_reviews(project: Project, arrival: ref_updates.Arrival, there: ref_updates.Destination) -> None:
    """Fetches the records if the work was on the remote before. Only then can it have a rejection there."""

    landings = store.read_many(project, LandingRecord, [commit.id for commit in arrival.joining])
    others = there.refs.keys() - {project.default_ref}
    if len(arrival.joining) > len(arrival.commits) or any(HEADS + landing.branch in others for landing in landings):
        record_sync.fetch_if_possible(project)


def _gate_config(project: Project, updates: Sequence[RefUpdate]) -> Config:
    for update in updates:
        if update.ref == project.default_ref and update.new:
            # Raises if the push would publish a broken one.
            project.config_at(update.new, f"the pushed {update.branch}")
    try:
        return project.gate_config()
    except ConfigError as broken:
        # No branch can repair the local config, so its own error is raised.
        project.local_config()
        return configs.find_repaired_config(project, updates, broken)


def _judge_commits(project: Project, arrival: ref_updates.Arrival, config: Config, preset: str | None) -> None:
    def excused(commits: Sequence[Commit]) -> set[str]:
        is_default = arrival.protected is not None and arrival.protected.ref == project.default_ref
        landed = exempt_commits.find_landed(project, commits, for_default_branch=is_default)
        return exempt_commits.find_before_adoption(project, project.default_tip()) | landed

    if preset:
        config = config.replace(commit=CommitConfig().replace(preset=preset))
    ref_updates.judge_arrival(project, arrival, config, excused, run=True)


def _require_checks(project: Project, update: RefUpdate, config: Config) -> None:
    if not update.new or not checks_of(config, "push"):
        return
    # Under an override the outcome would change nothing, so nobody waits for it.
    consult = known_passes if override.active(project) else gate.run_gate
    result = consult(project, update.new, config, "push")
    if awaited := ci_passes.list_awaited(project, result, config):
        # What the project's own remote has on that branch may go on to a fork or a mirror.
        published = project.upstream_tip()
        if not (published and history.is_ancestor(project.repo, update.new, published)):
            raise CiPassMissing(project, update, config, awaited)
    elif not result.passed:
        raise result.error(f"{update.branch} was not pushed", "Commit a fix, and test it with: git repo check --clean")


def _unjudged_config_changes(project: Project, update: RefUpdate) -> list[str]:
    """Lists the config's paths that change in a commit which `finish` did not hold against the old config."""
    if update.ref != project.default_ref or not update.old or not update.new:
        return []
    repo, new, old = project.repo, update.new, update.old
    landed = exempt_commits.find_landed(
        project, history.commits(repo, [new], [old]), for_default_branch=not project.target
    )
    edits = {path: history.mainline_commits_touching(repo, path, new, old) for path in (CONFIG_PATH, PACKAGES_PATH)}
    return [path for path, commits in edits.items() if not landed.issuperset(commits)]


def _judge_by_former(
    project: Project,
    arrival: ref_updates.Arrival,
    update: RefUpdate,
    former: Config,
    preset: str | None,
    paths: list[str],
) -> None:
    """Holds a push that changes the config against the config that the remote has, too."""
    try:
        _judge_commits(project, arrival, former, preset)
        _require_checks(project, update, former)
    except Refusal as refusal:
        changed = " and ".join(paths)
        reason = f"This push changes {changed}, so it must also pass the config that the remote has."
        advice = (
            "Push the commit that changes the config first. If that cannot pass, a person can land it from a branch "
            "with: git repo worktree finish --accept-config"
        )
        raise refusal.with_details(reason).replace(remediation=advice) from refusal
