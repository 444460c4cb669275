"""Talks to remotes: parses their URLs, lists their refs, and fetches and pushes branches and commits."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Literal

from gitext import files
from gitext.errors import EnvironmentFailure, Refusal
from gitext.git import blanked_settings, refs
from gitext.git.process import LOCAL_VARIABLES, Finished, Git, GitError, as_lines, environment_without
from gitext.git.repository import ANY_STATUS, Repository
from gitext.value import Value

_EMPTY_URL_CLEARS_SINCE = (2, 46)
_LOGIN_SETTINGS = {"ssh": "core.sshCommand", "https": "credential.helper", "http": "credential.helper"}

# Without an empty refmap, git also writes wherever the configured refspecs point, which may be at local branches.
QUIET_FETCH = (
    *("fetch", "--quiet", "--refmap=", "--no-tags", "--no-prune-tags"),
    *("--no-write-fetch-head", "--no-auto-gc", "--no-recurse-submodules"),
)

FETCHED = "FETCH_HEAD^{commit}"
# This tells the pre-push hook that the push is gitext's own, which shares the records afterwards. It lifts no rule.
SHARES_ITSELF = "GITEXT_SHARES_ITSELF"


class RemoteUrl(Value):
    """Where a repository is, without any user, password or port. A local path has no host."""

    scheme: str
    host: str
    path: str


def parse_url(url: str) -> RemoteUrl:
    """Parses a URL, git's short form for SSH (`user@host:path`), or a local path."""
    from urllib.parse import urlsplit

    local = RemoteUrl(scheme="file", host="", path=url)
    if "://" in url:
        try:
            parts = urlsplit(url)
        except ValueError:
            return local
        return RemoteUrl(scheme=parts.scheme, host=parts.hostname or "", path=parts.path)
    host, colon, path = url.partition(":")
    # Git takes a slash before the first colon as the mark of a local path.
    if not colon or "/" in host:
        return local
    return RemoteUrl(scheme="ssh", host=host.rpartition("@")[2].lower(), path=path)


def ls_remote(
    run: Callable[..., Finished],
    remote: str,
    *patterns: str,
    only: Literal["--refs", "--heads", "--tags"] | None = None,
) -> dict[str, str]:
    """Asks a remote for its refs, each with its id. `run` starts git, and is usually `Repository.run`.

    A pattern also matches the end of a longer name, so callers look up the exact ref in the answer.
    """
    answer = run("ls-remote", *([only] if only else []), "--", remote, *patterns)
    if answer.status:
        raise GitError("ls-remote", answer.stderr)
    return {ref: object_id for object_id, _, ref in (line.partition("\t") for line in answer.lines)}


def without_credentials(remote: str) -> str:
    """Gives a remote's name or URL as it may be shown. A URL may hold a token."""
    scheme, separator, rest = remote.partition("://")
    host, slash, path = rest.partition("/")
    return scheme + separator + host.rpartition("@")[2] + slash + path


def urls_of(repo: Repository, remote: str) -> list[str]:
    """Returns the URL that git fetches from, then the one in its config if `url.BASE.insteadOf` rewrites that."""
    listed = repo.settings.get(f"remote.{remote}.url", [])
    # An empty value clears the ones before it.
    while "" in listed and repo.version >= _EMPTY_URL_CLEARS_SINCE:
        listed = listed[listed.index("") + 1 :]
    configured = listed[:1]
    if not configured or not any(key.endswith(".insteadof") for key in repo.settings):
        return configured
    return list(dict.fromkeys([repo.run("remote", "get-url", "--", remote).text, *configured]))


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
    """Returns the remote branch that a local one follows, or would follow."""
    remote, tracking = refs.remote_of(repo, branch), refs.upstream_of(repo, branch)
    if remote is None or tracking is None:
        return None
    return RemoteBranch(remote=remote, name=tracking.removeprefix(f"refs/remotes/{remote}/"))


def push_remote(repo: Repository, branch: str) -> str | None:
    """Returns the remote that the config names for pushes of the branch, as in a fork's triangular workflow."""
    return repo.setting(f"branch.{branch}.pushremote") or repo.setting("remote.pushdefault") or None


def list_push_remotes(repo: Repository) -> set[str]:
    """Names the remotes that the config sets for pushes of any branch, or that a branch follows."""
    keys = (key for key in repo.settings if key.startswith("branch.") and key.endswith((".pushremote", ".remote")))
    return {repo.setting(key) for key in ("remote.pushdefault", *keys)}.intersection(refs.remotes(repo))


def fetch(repo: Repository, branch: RemoteBranch, *, along: str | None = None) -> str | None:
    """Fetches the branch into its tracking ref and returns its tip, or None if the remote does not have it.

    `along` is a refspec with a pattern, to fetch and prune over the same connection. It is dropped if the fetch fails.
    """
    wanted = ("--", branch.remote, f"+{branch.ref}:{branch.tracking_ref}")
    command = (*refs.PATIENT, *repo.without_own_hook, *QUIET_FETCH)
    for words in (("--prune", *wanted, along) if along else wanted, wanted, wanted):
        fetched = repo.run(*command, *words, ok=ANY_STATUS)
        if fetched.status == 0:
            return repo.resolve(branch.tracking_ref)
        if _ask_for_tip(repo, branch) is None:
            return None
        # The remote has the branch, so another fetch was moving the tracking ref.
    raise GitError("fetch", fetched.stderr)


def fetch_if_moved(repo: Repository, branch: RemoteBranch) -> str | None:
    """Returns the branch's tip, and fetches only if it has moved. This suits a branch that others seldom move."""
    there = _ask_for_tip(repo, branch)
    return there if there in (None, repo.resolve(branch.tracking_ref)) else fetch(repo, branch)


def _ask_for_tip(repo: Repository, branch: RemoteBranch) -> str | None:
    """Asks the remote for the branch's tip. If the branch is not there, its tracking ref is deleted."""
    try:
        there = ls_remote(repo.run, branch.remote, branch.ref, only="--heads").get(branch.ref)
    except GitError as error:
        raise _unreachable_error(repo, branch.remote, str(error.fields["stderr"])) from None
    if there is None:
        delete_tracking_ref(repo, branch)
    return there


def delete_tracking_ref(repo: Repository, branch: RemoteBranch) -> None:
    if tip := repo.resolve(branch.tracking_ref):
        refs.swap(repo, [refs.RefUpdate(ref=branch.tracking_ref, old=tip, new=None)], "prune")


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
    """Fetches a commit unless it is here already, and says whether it is here now."""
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
    """Sets the remote branch to `commit`, or deletes it for None.

    With `replacing`, the branch must be at that commit, and its history may be rewritten.
    """
    lease = [f"--force-with-lease={branch.ref}:{replacing}"] if replacing else []
    minds_submodules = _minds_submodules(repo)
    # With `only`, git would report success without sending the branch. `on-demand` fails for a push of a commit's id.
    options = ("--porcelain", "--no-follow-tags", f"--recurse-submodules={'check' if minds_submodules else 'no'}")
    command = ("push", *options, *lease, "--", branch.remote, f"{commit or ''}:{branch.ref}")
    settings = refs.not_as_mirror(repo, branch.remote)
    pushed = repo.run(*settings, *command, env={SHARES_ITSELF: "1", **(env or {})}, ok=ANY_STATUS, as_user=True)
    if pushed.status == 0:
        return
    verdicts = [line.split("\t")[-1] for line in pushed.lines if line.startswith("!")]
    if verdicts or pushed.status == 1:
        raise PushRejected(branch, verdicts[0] if verdicts else "a hook refused it", pushed.stderr)
    # Git ends with the same status for an unpushed submodule as for a remote that is down.
    if minds_submodules and _is_reachable(repo, branch):
        raise PushRejected(branch, "git stopped before sending it", pushed.stderr)
    raise _unreachable_error(repo, branch.remote, pushed.stderr)


def _is_reachable(repo: Repository, branch: RemoteBranch) -> bool:
    try:
        ls_remote(repo.run, branch.remote, branch.ref)
    except GitError:
        return False
    return True


def _minds_submodules(repo: Repository) -> bool:
    return repo.is_enabled("push.recursesubmodules", default=repo.is_enabled("submodule.recurse"))


def follow(repo: Repository, local: str, branch: RemoteBranch) -> None:
    """Makes the remote branch the local one's upstream, unless it has one."""
    if not repo.setting(f"branch.{local}.merge"):
        for key, value in (("remote", branch.remote), ("merge", branch.ref)):
            repo.run("config", f"branch.{local}.{key}", value, sheltered=True)
        repo.forget_settings()


def explain_blanked_login(repo: Repository, remote: str) -> str:
    """Says that the environment has emptied the setting by which git logs in to the remote, or else returns ""."""
    scheme = parse_url(next(iter(urls_of(repo, remote)), remote)).scheme
    key = _LOGIN_SETTINGS.get(scheme)
    # This variable outranks the setting.
    if key is None or (scheme == "ssh" and os.environ.get("GIT_SSH_COMMAND")):
        return ""
    return blanked_settings.describe(key) if blanked_settings.is_blanked(repo, key) else ""


def _unreachable_error(repo: Repository, remote: str, complaint: str) -> EnvironmentFailure:
    message = f"The remote {remote} could not be reached."
    details = [line for line in complaint.splitlines() if line.strip()]
    if cause := explain_blanked_login(repo, remote):
        return EnvironmentFailure(
            "REMOTE_UNREACHABLE", f"{message} {cause}", details=details, remediation=blanked_settings.ADVICE
        )
    return EnvironmentFailure(
        "REMOTE_UNREACHABLE",
        message,
        details=details,
        remediation="Nothing is lost. Check the connection and your credentials, then run the same command again.",
        retryable=True,
    )


def fetched_tips(repo: Repository, remote: str, branch: str) -> list[str]:
    """Returns what FETCH_HEAD holds for that branch of that remote, whether it was fetched by name or by URL."""
    lines = files.read_line(os.path.join(repo.git_dir, "FETCH_HEAD")).split("\n")
    sources = {}
    for line in filter(None, lines):
        object_id, _, description = line.partition("\t")
        description = description.partition("\t")[2]
        # A fetch of the remote's HEAD is described by the URL alone.
        if description.startswith(f"branch '{branch}' of ") or "' of " not in description:
            sources[description.removeprefix(f"branch '{branch}' of ")] = object_id
    if not sources:
        return []
    wanted = _normalise_url(repo, repo.run("ls-remote", "--get-url", "--", remote).text)
    return [object_id for url, object_id in sources.items() if _normalise_url(repo, url) == wanted]


def _normalise_url(repo: Repository, url: str) -> str:
    """Returns one text for every spelling of an address: SSH or HTTPS, with or without a user or `.git`."""
    address = parse_url(url)
    path = address.path.rstrip("/").removesuffix(".git").rstrip("/")
    if address.host:
        return f"{address.host}:{path.lstrip('/')}"
    return os.path.realpath(os.path.join(repo.root or repo.git_dir, path))


def fork_point(repo: Repository, upstream: str, commit: str) -> str | None:
    """Finds the newest former tip of `upstream` that `commit` was built on, which is where `git pull --rebase` cuts."""
    return repo.run("merge-base", "--fork-point", upstream, commit, ok=(0, 1, 128)).text or None


def shallow_boundary(repo: Repository) -> frozenset[str]:
    """Lists the commits whose parents were not fetched."""
    return frozenset(files.read_line(os.path.join(repo.common_dir, "shallow")).split())


def deepen(repo: Repository, remote: str, by: int) -> bool:
    """Fetches more of a shallow clone's history, and says whether it got any. No ref moves."""
    before = shallow_boundary(repo)
    if before:
        repo.run(*QUIET_FETCH, f"--deepen={by}", "--stdin", "--", remote, stdin=as_lines(before))
        # A running cat-file keeps the boundary that it started with.
        repo.close()
    return shallow_boundary(repo) != before


def fetch_object(repo: Repository, remote: str, object_id: str) -> None:
    """Asks for a commit or tag that is not here; a shallow clone gets it without its history."""
    if not repo.find(object_id):
        depth = ["--depth=1"] if shallow_boundary(repo) else []
        repo.run(*QUIET_FETCH, *depth, "--", remote, object_id, ok=ANY_STATUS)
        repo.close()


def resolve_on_remote(repo: Repository, remote: str, name: str) -> str | None:
    """Returns the id that a branch, a tag, a full ref name or HEAD has on the remote."""
    candidates = [name] if name == "HEAD" or name.startswith("refs/") else [refs.HEADS + name, f"refs/tags/{name}"]
    listed = ls_remote(repo.run, remote, *candidates)
    return next((listed[ref] for ref in candidates if ref in listed), None)


def download_commit(url: str, ref: str, folder: str) -> Repository:
    """Fetches one commit of another repository into a new bare one in `folder`, where FETCHED then names it."""
    # Git fetches only between repositories of one object format.
    first_id = next(iter(ls_remote(_run_outside_repository, url, "HEAD", ref).values()), ref)
    object_format = "sha256" if len(first_id) == 64 else "sha1"
    _run_outside_repository("init", "--quiet", "--bare", "--template=", f"--object-format={object_format}", folder)
    _run_outside_repository(
        "fetch", "--quiet", "--depth=1", "--no-tags", "--no-auto-gc", "--", url, ref, git_dir=folder
    )
    return Repository(common_dir=folder, git_dir=folder, root=None, object_format=object_format)


def _run_outside_repository(*arguments: str, git_dir: str = "") -> Finished:
    dropped = [name for name in LOCAL_VARIABLES if not name.startswith("GIT_CONFIG_")]
    environment = environment_without(*dropped)
    if not os.isatty(0):
        environment["GIT_TERMINAL_PROMPT"] = "0"
    finished = Git([f"--git-dir={git_dir}", *arguments] if git_dir else arguments, environment).finish()
    if finished.status:
        raise GitError(arguments[0], finished.stderr)
    return finished
