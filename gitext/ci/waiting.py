"""Waits until CI has judged a commit."""

from __future__ import annotations

from gitext.ci.recorded import SUPERSEDABLE
from gitext.ci.watching import Watch, ci_forge
from gitext.errors import GitextError, NoAnswer
from gitext.git import history
from gitext.project import Project
from gitext.records import store
from gitext.records.ci import CiRecord

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitext.ci.recorded import CiStatus

_DEFINITIONS = (".github/workflows", ".gitlab-ci.yml", ".circleci", ".buildkite", "Jenkinsfile", "azure-pipelines.yml")
_RECENT_COMMITS = 50


def wait(project: Project, commit: str, *, branch: str | None = None, timeout: float | None = None) -> CiStatus:
    """Returns once the commit is green on the remote's `branch`, and raises for every other end."""
    config = project.gate_config().forge
    if config.ci == "off":
        raise NoAnswer("CI_NONE", 'There is nothing to wait on: the config says ci = "off" under [forge].')
    from gitext.ci import outcomes
    from gitext.ci.polling import Poller

    poller = Poller(project, config.timeout if timeout is None else timeout)
    watch = Watch(project, poller, branch)
    while True:
        status = poller.patiently(lambda: watch.look(commit))
        if status.state == "success":
            return status
        if not may_change(watch, status):
            raise outcomes.error(project, watch.forge, status)
        project.listener.progress(outcomes.summary(watch.successor or status))
        if not poller.pause():
            raise outcomes.timed_out(status, poller.waited)


def may_change(watch: Watch, status: CiStatus) -> bool:
    """Whether it is worth looking again."""
    if status.state not in SUPERSEDABLE:
        return status.state == "pending"
    awaited = watch.successor or status
    if awaited.state != "none":
        return awaited.state == "pending"
    config = watch.project.gate_config().forge
    if watch.forge and not config.required:
        return watch.poller.waited < config.start_timeout
    # Another CI system may say nothing until it has finished.
    return has_ci(watch.project)


def has_ci(project: Project) -> bool:
    """Whether there is any reason to expect a result for a pushed commit."""
    config = project.gate_config().forge
    if config.ci != "auto" or config.required:
        return config.ci != "off"
    tips = [tip for tip in (project.repo.resolve("HEAD"), project.upstream_tip()) if tip]
    recent = history.commit_ids(project.repo, tips, (), f"--max-count={_RECENT_COMMITS}") if tips else []
    if store.read_many(project, CiRecord, recent):
        return True
    forge = ci_forge(project)
    if forge is None:
        return False
    if any(project.repo.find(f"{tip}:{path}") for tip in tips for path in _DEFINITIONS):
        return True
    upstream = project.upstream_tip()
    earlier = [upstream, project.repo.resolve(f"{upstream}^")] if upstream else []
    try:
        return any(forge.jobs(commit) for commit in dict.fromkeys([*tips, *earlier]) if commit)
    except GitextError:
        # Someone who has no sign of CI need not install gh or log in to push.
        return False
