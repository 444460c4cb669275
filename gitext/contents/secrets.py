"""Refuses commits that add a secret, even one that a later commit removes."""

from __future__ import annotations

from gitext.errors import Refusal
from gitext.git import additions
from gitext.policy.secrets import ALLOW_MARK, secrets_in
from gitext.text import counted
from gitext.value import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from gitext.config.secrets import SecretsConfig
    from gitext.git.additions import Addition
    from gitext.git.history import Commit
    from gitext.git.repository import Repository
    from gitext.project import Project

MAX_BYTES = 20 << 20
_MAX_FINDINGS = 50
_BINARY_TEST_BYTES = 8000


class Finding(Value):
    commit: str
    path: str
    line: int
    kind: str


def judge_secrets(project: Project, commits: Sequence[Commit], config: SecretsConfig) -> None:
    """`commits` come parents first."""
    if findings := find(project, commits, config):
        raise _refusal(findings, next(commit for commit in commits if commit.id == findings[0].commit))


def find(project: Project, commits: Sequence[Commit], config: SecretsConfig) -> list[Finding]:
    if not config.scan:
        return []
    repo = project.repo
    parents = {commit.id: commit.parents for commit in commits}
    first_seen: dict[bytes, tuple[Addition, Finding]] = {}
    allowed: set[bytes] = set()
    blobs: dict[str, Addition] = {}
    for added in _outside(project, additions.of_commits(repo, parents), config.allow):
        blobs.setdefault(added.blob, added)
    for added, content in zip(blobs.values(), _texts(repo, list(blobs)), strict=True):
        for secret in secrets_in(content):
            if secret.is_allowed:
                allowed.add(secret.body)
            elif secret.body not in first_seen and len(first_seen) < 100 * _MAX_FINDINGS:
                line = content.count(b"\n", 0, secret.offset) + 1
                first_seen[secret.body] = (
                    added,
                    Finding(commit=added.commit, path=added.path, line=line, kind=secret.kind),
                )
    findings: list[Finding] = []
    for body, (added, finding) in first_seen.items():
        if (
            len(findings) < _MAX_FINDINGS
            and body not in allowed
            and not _was_there(repo, added, parents[added.commit], body)
        ):
            findings.append(finding)
    return findings


def _outside(project: Project, added: list[Addition], allow: Sequence[str]) -> list[Addition]:
    if not allow:
        return added
    from gitext.globs import Globs

    globs = Globs(allow, project.cache)
    return [addition for addition in added if not globs.matches(addition.path)]


def _texts(repo: Repository, blobs: Sequence[str]) -> Iterator[bytes]:
    """Blobs are read whole and not as diffs, which attributes could hide and which cost more to make."""
    return (_as_text(content or b"") for content in repo.read_each_up_to(blobs, MAX_BYTES))


def _as_text(content: bytes) -> bytes:
    # PowerShell's `>` writes UTF-16.
    if content.startswith((b"\xff\xfe", b"\xfe\xff")):
        return content.decode("utf-16", errors="replace").encode()
    return b"" if b"\0" in content[:_BINARY_TEST_BYTES] else content


def _was_there(repo: Repository, added: Addition, parents: Sequence[str], body: bytes) -> bool:
    """A secret that is edited around, moved or copied is not new."""
    if any(body in text for text in _texts(repo, added.replaces)):
        return True
    holders = additions.files_holding(repo, parents, max(body.split(), key=len)) if parents else []
    return any(body in text for text in _texts(repo, holders))


def _refusal(findings: list[Finding], oldest: Commit) -> Refusal:
    start = oldest.parents[0][:12] if oldest.parents else "--root"
    return Refusal(
        "SECRET_FOUND",
        f"The commits add {counted(len(findings), 'secret')}, which anyone who gets them could read.",
        details=[
            *(f"{it.commit[:12]} {it.path}:{it.line}: {it.kind}" for it in findings),
            f"If one is no secret, put {ALLOW_MARK} in a comment on or above its line, and commit that.",
        ],
        fields={"findings": findings},
        remediation=f"Take it out of the commit that added it: git rebase --interactive {start}",
    )
