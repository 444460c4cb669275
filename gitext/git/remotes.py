"""Where a remote is.

Fetches, pushes and deletes branches on a remote.
"""

from __future__ import annotations

from gitext.errors import EnvironmentFailure, Refusal
from gitext.git import refs
from gitext.git.process import Finished, GitError
from gitext.git.repository import ANY_STATUS, Repository
from gitext.value import Value

_CLEARING_SINCE = (2, 46)


def without_credentials(remote: str) -> str:
    """Gives a remote's name or URL as it may be shown. A URL may hold a token."""
    scheme, separator, rest = remote.partition("://")
    host, slash, path = rest.partition("/")
    return scheme + separator + host.rpartition("@")[2] + slash + path


def urls_of(repo: Repository, remote: str) -> list[str]:
    """The URL that git fetches from, then the one in its config if `url.BASE.insteadOf` rewrites that."""
    listed = repo.settings.get(f"remote.{remote}.url", [])
    # An empty value clears the ones before it.
    while "" in listed and repo.version >= _CLEARING_SINCE:
        listed = listed[listed.index("") + 1 :]
    configured = listed[:1]
    if not configured or not any(key.endswith(".insteadof") for key in repo.settings):
        return configured
    return list(dict.fromkeys([repo.run("remote", "get-url", "--", remote).text, *configured]))


# Without an empty refmap, git also writes wherever the configured refspecs point, which may be at local branches.
QUIET_FETCH = (
    *("fetch", "--quiet", "--refmap=", "--no-tags", "--no-prune-tags"),
    *("--no-write-fetch-head", "--no-auto-gc", "--no-recurse-submodules"),
)


class RemoteBranch(Value):
    remote: str
    name: str

    @property
    def ref(self) -> str:
        return refs.HEADS + self.name

    @property
    def tracking_ref(self) -> str:
        return f"refs/remotes/{self.remote}/{self.name}"


class PushRejected(Refusal):
    def __init__(self, branch: RemoteBranch, summary: str, complaint: str) -> None:
        super().__init__(
            "PUSH_REJECTED",
            f"{branch.name} was not pushed to {branch.remote}: {summary}.",
            details=[line for line in complaint.splitlines() if not line.startswith("hint:")],
            remediation="Nothing is lost. Fix that, then run the same command again.",
            fields={"branch": branch.name, "remote": branch.remote, "stderr": complaint},
        )


def upstream(repo: Repository, branch: str) -> RemoteBranch | None:
    """The remote branch that a local one follows, or would."""
    remote, tracking = refs.remote_of(repo, branch), refs.upstream_of(repo, branch)
    if remote is None or tracking is None:
        return None
    return RemoteBranch(remote=remote, name=tracking.removeprefix(f"refs/remotes/{remote}/"))


def push_remote(repo: Repository, branch: str) -> str | None:
    """The remote that the user's config names for pushes of the branch, as in a fork's triangular workflow."""
    return repo.setting(f"branch.{branch}.pushremote") or repo.setting("remote.pushdefault") or None


def fetch(repo: Repository, branch: RemoteBranch) -> str | None:
    """The branch's tip on the remote right now, or None if it is not there."""
    refspec = f"+{branch.ref}:{branch.tracking_ref}"
    command = (*refs.PATIENT, *repo.without_own_hook, *QUIET_FETCH)
    for _ in range(3):
        fetched = repo.run(*command, "--", branch.remote, refspec, ok=ANY_STATUS)
        if fetched.status == 0:
            return repo.resolve(branch.tracking_ref)
        if _listed(repo, branch) is None:
            return None
        # The remote has the branch, so another fetch was moving the tracking ref.
    raise GitError("fetch", fetched.stderr)


def fetch_if_moved(repo: Repository, branch: RemoteBranch) -> str | None:
    """Like `fetch`, and quicker for a branch that others seldom move."""
    there = _listed(repo, branch)
    return there if there in (None, repo.resolve(branch.tracking_ref)) else fetch(repo, branch)


def _listed(repo: Repository, branch: RemoteBranch) -> str | None:
    """The branch's tip on the remote. If it is not there, its tracking ref goes too."""
    listed = repo.run("ls-remote", "--heads", "--", branch.remote, branch.ref, ok=ANY_STATUS)
    if listed.status:
        raise _unreachable(branch.remote, listed)
    # A pattern also matches the end of a longer name.
    there = next((line.partition("\t")[0] for line in listed.lines if line.endswith(f"\t{branch.ref}")), None)
    if there is None and (stale := repo.resolve(branch.tracking_ref)):
        refs.swap(repo, [refs.RefUpdate(ref=branch.tracking_ref, old=stale, new=None)], "prune")
    return there


def fetch_all(repo: Repository, remote: str) -> bool:
    """Updates the remote-tracking branches, and says whether that worked."""
    configured = repo.settings.get(f"remote.{remote}.fetch", [])
    tracking = [refspec for refspec in configured if ":refs/remotes/" in refspec]
    if not tracking:
        return True
    exclusions = [refspec for refspec in configured if refspec.startswith("^")]
    command = (*QUIET_FETCH, "--", remote, *tracking, *exclusions)
    return not repo.run(*command, env={"GIT_TERMINAL_PROMPT": "0"}, ok=ANY_STATUS).status


def fetch_commit(repo: Repository, remote: str, commit: str) -> bool:
    """Whether the commit is here, after asking the remote for it if need be."""
    if not repo.find(commit):
        repo.run(*QUIET_FETCH, "--", remote, commit, ok=ANY_STATUS)
    return repo.find(commit) is not None


def push(
    repo: Repository,
    branch: RemoteBranch,
    commit: str | None,
    *,
    replacing: str | None = None,
    env: dict[str, str] | None = None,
) -> None:
    """Sets the remote branch to `commit`, or deletes it. With `replacing`, it must be there, and may be rewritten."""
    lease = [f"--force-with-lease={branch.ref}:{replacing}"] if replacing else []
    minds_submodules = _minds_submodules(repo)
    # With `only`, git would report success without sending the branch. `on-demand` fails for a push of a commit's id.
    options = ("--porcelain", "--no-follow-tags", f"--recurse-submodules={'check' if minds_submodules else 'no'}")
    command = ("push", *options, *lease, "--", branch.remote, f"{commit or ''}:{branch.ref}")
    settings = refs.not_as_mirror(repo, branch.remote)
    pushed = repo.run(
        *settings, *command, env={"GITEXT_SHARES_ITSELF": "1", **(env or {})}, ok=ANY_STATUS, as_user=True
    )
    if pushed.status == 0:
        return
    verdicts = [line.split("\t")[-1] for line in pushed.lines if line.startswith("!")]
    if verdicts or pushed.status == 1:
        raise PushRejected(branch, verdicts[0] if verdicts else "a hook refused it", pushed.stderr)
    # Git ends with the same status for an unpushed submodule as for a remote that is down.
    if minds_submodules and not repo.run("ls-remote", "--", branch.remote, branch.ref, ok=ANY_STATUS).status:
        raise PushRejected(branch, "git stopped before sending it", pushed.stderr)
    raise _unreachable(branch.remote, pushed)


def _minds_submodules(repo: Repository) -> bool:
    return repo.is_enabled("push.recursesubmodules", default=repo.is_enabled("submodule.recurse"))


def follow(repo: Repository, local: str, branch: RemoteBranch) -> None:
    """Makes the remote branch the local one's upstream, unless it has one."""
    if not repo.setting(f"branch.{local}.merge"):
        for key, value in (("remote", branch.remote), ("merge", branch.ref)):
            repo.run("config", f"branch.{local}.{key}", value, sheltered=True)
        repo.forget_settings()


def _unreachable(remote: str, finished: Finished) -> EnvironmentFailure:
    return EnvironmentFailure(
        "REMOTE_UNREACHABLE",
        f"The remote {remote} could not be reached.",
        details=[line for line in finished.stderr.splitlines() if line.strip()],
        remediation="Nothing is lost. Check the connection and your credentials, then run the same command again.",
        retryable=True,
    )
