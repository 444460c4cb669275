"""Judges a push that has reached a server. It runs nothing from the push, and no record lifts a rule."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from gitext.gates.contents.secrets import judge_tags
from gitext.gates.push import configs, exempt_commits, ref_rules, ref_updates
from gitext.gates.verify.evidence import judge_evidence
from gitext.git import refs
from gitext.git.refs import RefUpdate
from gitext.project.config.loading import ConfigError
from gitext.project.config.model import Config
from gitext.project.project import Project
from gitext.project.sharing.erasure import lost_records
from gitext.project.sharing.record_refs import is_record_ref


class Server(Project):
    """A repository that others push to. Its HEAD is what every clone takes for the default branch."""

    def local_config(self) -> None:
        """A server goes only by what is committed."""

    def _guess_default_branches(self) -> Iterator[str]:
        yield from filter(None, [refs.current_branch(self.repo)])
        yield from super()._guess_default_branches()


def judge_received(server: Server, updates: Sequence[RefUpdate]) -> None:
    """Raises unless every update may be made."""
    repo = server.repo
    verdicts = [
        ref_rules.judge_record_ref(update, loses_records=bool(update.new and lost_records(server, update)))
        for update in updates
        if is_record_ref(update.ref)
    ]
    judge_tags(server, updates)
    ref_updates.judge_other_refs(server, updates, refs.HEADS)
    work = [update for update in updates if ref_updates.holds_work(update)]
    if not work:
        ref_rules.enforce(verdicts)
        return

    # Only branches and tags count as published: what other refs hold was never judged.
    there = ref_updates.Destination(refs=refs.list_refs(repo, refs.HEADS, refs.TAGS))
    published = server.valid_config_at(server.default_tip())
    config = published or _pick_pushed_config(server, work)
    protection = ref_updates.build_protection(server, config, published)
    ref_rules.enforce([*(ref_updates.judge_move(repo, update, protection, there) for update in work), *verdicts])

    new_default = next((update.new for update in work if update.ref == server.default_ref), None)
    if new_default:
        # Raises if the push would publish a broken one.
        server.config_at(new_default, f"the pushed {server.default_branch}")
    first_tip = None if server.default_tip() else work[0].new
    adopting = None if published else new_default or first_tip
    for arrival in ref_updates.list_arrivals(repo, work, protection, there):
        ref_updates.judge_arrival(
            server, arrival, config, lambda _commits: exempt_commits.find_before_adoption(server, adopting)
        )
        if published and (update := arrival.protected) and update.new:
            judge_evidence(server, update.old or server.default_tip(), update.new, published)


def _pick_pushed_config(server: Server, updates: Sequence[RefUpdate]) -> Config:
    """Picks a config while the default branch has no valid one: that of the push that adopts or repairs it."""
    if tip := server.default_tip():
        try:
            server.config_at(tip, server.default_branch)
        except ConfigError as broken:
            return configs.find_repaired_config(server, updates, broken)
        updates = [update for update in updates if update.ref == server.default_ref]
    return configs.find_pushed_config(server, updates) or Config()
