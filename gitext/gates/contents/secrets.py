"""Refuses commits and tags that bring a secret, in a file or a message, even if a later commit removes it."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Sequence

from gitext.errors import Refusal
from gitext.gates.rewrite_hints import override_if_guarded, spell_rebase
from gitext.git import diffs, push_updates
from gitext.git.diffs import Addition
from gitext.git.history import Commit
from gitext.git.refs import TAGS, RefUpdate
from gitext.git.repository import Repository
from gitext.project import globs
from gitext.project.config.model import SecretsConfig
from gitext.project.globs import Globs
from gitext.project.project import Project
from gitext.project.secrets import ALLOW_MARK, Secret, readings, secrets_in
from gitext.text import counted, shell_word, some
from gitext.value import Value

# GitHub takes no larger file.
MAX_BYTES = 100 << 20
_MAX_FINDINGS = 50
# Formats that have no comments, or whose files a program writes whole.
_WITHOUT_COMMENTS = frozenset(
    ".json .jsonl .ndjson .geojson .ipynb .har .map .csv .tsv .pem .key .p8 .log .sqlite .db".split()  # noqa: SIM905
)


class FoundSecret(Value):
    commit: str
    path: str | None
    """None stands for the commit's message."""
    line: int
    kind: str


def judge_secrets(project: Project, commits: Sequence[Commit], config: SecretsConfig) -> None:
    """Raises a Refusal if the commits bring a secret. They come parents first."""
    if findings := find(project, commits, config):
        raise _refusal(project, findings, commits, config)


def judge_tags(project: Project, updates: Sequence[RefUpdate]) -> None:
    """Refuses an annotated tag whose message holds a secret."""
    for ref, message in push_updates.tag_messages(project.repo, updates):
        found = [secret for secret in secrets_in(message) if not secret.is_allowed][:_MAX_FINDINGS]
        if found and project.gate_config_or_defaults().secrets.scan:
            raise _tag_refusal(ref, [(_line_number(message, secret), secret.kind) for secret in found])


def find(project: Project, commits: Sequence[Commit], config: SecretsConfig) -> list[FoundSecret]:
    """Lists the secrets that are new in the commits, oldest first."""
    if not config.scan:
        return []
    repo = project.repo
    parents = {commit.id: commit.parents for commit in commits}
    first_seen: dict[tuple[bytes, bool], tuple[Addition | None, FoundSecret]] = {}
    allowed: set[bytes] = set()
    blobs: dict[str, Addition] = {}
    for added in _drop_allowed_files(project, diffs.added_by_commits(repo, parents), config.allow):
        blobs.setdefault(added.blob, added)
    for commit, file, content in _texts_to_search(repo, commits, blobs):
        for secret in secrets_in(content):
            # One that is in a file and in a message has to leave both.
            key = (secret.body, file is None)
            if secret.is_allowed:
                allowed.add(secret.body)
            elif key not in first_seen and len(first_seen) < 100 * _MAX_FINDINGS:
                path = file.path if file else None
                finding = FoundSecret(commit=commit, path=path, line=_line_number(content, secret), kind=secret.kind)
                first_seen[key] = (file, finding)
    findings: list[FoundSecret] = []
    for (body, _), (file, finding) in first_seen.items():
        if (
            len(findings) < _MAX_FINDINGS
            and body not in allowed
            and not _was_there(repo, file.replaces if file else (), parents[finding.commit], body)
        ):
            findings.append(finding)
    return sorted(findings, key=lambda finding: list(parents).index(finding.commit))


def _texts_to_search(
    repo: Repository, commits: Sequence[Commit], blobs: dict[str, Addition]
) -> Iterator[tuple[str, Addition | None, bytes]]:
    """Yields each text to search, after its commit and its file. A message has no file."""
    for added, content in zip(blobs.values(), _read_blobs(repo, list(blobs)), strict=True):
        yield from ((added.commit, added, text) for text in readings(content))
    # A search costs much the same however short the text, so messages are taken singly only once one is suspect.
    if any(secrets_in("\n".join(commit.message for commit in commits).encode(errors="replace"))):
        for commit in commits:
            yield commit.id, None, commit.message.encode(errors="replace")


def _line_number(content: bytes, secret: Secret) -> int:
    return content.count(b"\n", 0, secret.offset) + 1


def _drop_allowed_files(project: Project, added: list[Addition], allow: Sequence[str]) -> list[Addition]:
    """Leaves out the files that `[secrets] allow` covers."""
    if not allow:
        return added

    allowed = Globs(allow, project.cache)
    return [addition for addition in added if not allowed.matches(addition.path)]


def _read_blobs(repo: Repository, blobs: Sequence[str]) -> Iterator[bytes]:
    """Reads the blobs whole and not as diffs, which attributes could hide and which cost more to make."""
    return (content or b"" for content in repo.read_each_up_to(blobs, MAX_BYTES))


def _read_texts(repo: Repository, blobs: Sequence[str]) -> Iterator[bytes]:
    return (text for content in _read_blobs(repo, blobs) for text in readings(content))


def _was_there(repo: Repository, replaced: Sequence[str], parents: Sequence[str], body: bytes) -> bool:
    """Says whether the parents hold the secret. One that is edited around, moved or copied is not new."""
    if any(body in text for text in _read_texts(repo, replaced)):
        return True
    holders = diffs.files_holding(repo, parents, max(body.split(), key=len)) if parents else []
    return any(body in text for text in _read_texts(repo, holders))


def _explain_allowing(findings: list[FoundSecret], config: SecretsConfig) -> Iterator[str]:
    """Says how to let through what is no secret: by a mark, or by its path where a file can hold no mark."""
    paths = [finding.path for finding in findings if finding.path]
    unmarkable = [path for path in paths if os.path.splitext(path)[1].lower() in _WITHOUT_COMMENTS]
    if len(unmarkable) < len(findings):
        yield f"If one is no secret, put {ALLOW_MARK} on or above its line, and commit that."
    if unmarkable:
        names = list(dict.fromkeys(unmarkable))
        allow = json.dumps([*config.allow, *map(globs.escape, names)], ensure_ascii=False)
        yield f"No comment can go in {some(names)}. If it holds no real secret, first land this from another worktree,"
        yield f"under [secrets] in .repo/config.toml: allow = {allow}"
    elif paths:
        yield "If the file takes no comments, first land its path under [secrets] allow in .repo/config.toml."


def _refusal(
    project: Project, findings: list[FoundSecret], commits: Sequence[Commit], config: SecretsConfig
) -> Refusal:
    oldest = next(commit for commit in commits if commit.id == findings[0].commit)
    rebase = override_if_guarded(project, oldest.id, spell_rebase(commits, oldest), "secret")
    in_files = any(finding.path for finding in findings)
    fix = "Take it out of the commit that added it" if in_files else "Reword the commit whose message holds it"
    return Refusal(
        "SECRET_FOUND",
        f"The commits add {counted(len(findings), 'secret')}, which anyone who gets them could read.",
        details=[
            *(
                f"{finding.commit[:12]} {finding.path or 'its message'}:{finding.line}: {finding.kind}"
                for finding in findings
            ),
            *_explain_allowing(findings, config),
        ],
        fields={"findings": findings},
        remediation=f"{fix}: {rebase}",
    )


def _tag_refusal(ref: str, found: list[tuple[int, str]]) -> Refusal:
    name = ref.removeprefix(TAGS)
    return Refusal(
        "SECRET_FOUND",
        f"The message of the tag {name} holds {counted(len(found), 'secret')}, which anyone who gets it could read.",
        details=[
            *(f"line {line}: {kind}" for line, kind in found),
            f"If one is no secret, put {ALLOW_MARK} on or above its line.",
        ],
        fields={"ref": ref, "findings": [{"line": line, "kind": kind} for line, kind in found]},
        remediation=f"Reword it: git tag --force --annotate {shell_word(name)} {shell_word(name + '^{}')}",
    )
