"""Signs records with an SSH key, and holds signatures against the allowed-signers file of a revision."""

from __future__ import annotations

import os
import subprocess
from subprocess import CompletedProcess
from typing import TypeVar

from gitext.errors import EnvironmentFailure
from gitext.project.project import Project
from gitext.project.records.model import Record

RecordT = TypeVar("RecordT", bound=Record)

SIGNERS_PATH = ".repo/allowed_signers"
KEY_SETTING = "gitext.signingKey"
KEY_VARIABLE = "GITEXT_SIGNING_KEY"

_TIMEOUT_SECONDS = 30


def signing_key(project: Project) -> str | None:
    """Returns the path of the key that this clone has opted in with."""
    path = project.variables.get(KEY_VARIABLE) or project.repo.setting(KEY_SETTING.lower())
    return os.path.expanduser(path) if path else None


def sign(project: Project, record: RecordT, *, may_ask: bool = True) -> RecordT:
    """Returns the record with a signature, or as it is if no key is set. Only a terminal is asked for a passphrase."""
    key = signing_key(project)
    if key is None:
        return record
    if "PRIVATE KEY" in key:
        raise _signing_error(f"{KEY_VARIABLE} or {KEY_SETTING} holds a key, and must hold the path of its file")
    asks = may_ask and os.isatty(0) and os.isatty(2)
    outcome = _run_ssh_keygen(["sign", "-f", key, "-n", _namespace(record)], record.payload(), asks=asks)
    if outcome.returncode:
        raise _signing_error(os.fsdecode(outcome.stderr).strip().rpartition("\n")[2])
    return record.replace(signature=outcome.stdout.decode())


def sign_if_possible(project: Project, record: RecordT) -> RecordT:
    """Signs the record of something that has happened. It never asks, and a key that fails is only a warning."""
    try:
        return sign(project, record, may_ask=False)
    except EnvironmentFailure as failure:
        project.listener.warn(f"{failure.message} It is kept unsigned. {failure.remediation}")
        return record


def is_signed_alike(project: Project, fresh: Record, earlier: Record) -> bool:
    """Says whether the earlier signature is sound, is by the same key, and counts if the fresh one does."""
    key = _identify_key(earlier)
    if key is None or key != _identify_key(fresh):
        return False
    # A renewed certificate has the same key as the one that expired.
    signers = Signers.at(project, project.default_or_upstream_tip())
    return bool(signers.signer_of(earlier)) or not signers.signer_of(fresh)


def _identify_key(record: Record) -> bytes | None:
    """Returns ssh-keygen's line that names the signing key, or None if the signature does not fit the record."""
    outcome = _check_signature(record, "check-novalidate")
    return None if outcome.returncode else outcome.stdout


class Signers:
    """The keys that one version of the allowed-signers file trusts. It is false if there is no such file."""

    def __init__(self, project: Project, allowed: bytes) -> None:
        self._project = project
        self._allowed = allowed

    @classmethod
    def at(cls, project: Project, revision: str | None) -> Signers:
        content = (project.repo.read_file(revision, SIGNERS_PATH) if revision else None) or b""
        # ssh-keygen would take a byte order mark for a part of the first name.
        return cls(project, content.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n"))

    def __bool__(self) -> bool:
        return bool(self._allowed)

    def signer_of(self, record: Record) -> str | None:
        """Returns the record's actor if the file lets the key that signed it speak for that actor, else None."""
        if not (self._allowed and record.signature and record.actor.isprintable()):
            return None
        import hashlib

        # Keys and certificates that expire make the answer depend on the time.
        if b"valid-" in self._allowed.lower() or b"cert-authority" in self._allowed.lower():
            valid = self._verify(record)
        else:
            key = hashlib.sha256(self._allowed).digest() + record.line()
            valid = self._project.cache.remember("signatures", key, lambda: self._verify(record))
        return record.actor if valid else None

    def _verify(self, record: Record) -> bool:
        import tempfile

        with tempfile.NamedTemporaryFile() as allowed:
            os.write(allowed.fileno(), self._allowed)
            return _check_signature(record, "verify", "-f", allowed.name, "-I", record.actor).returncode == 0


def _check_signature(record: Record, *arguments: str) -> CompletedProcess[bytes]:
    import tempfile

    with tempfile.NamedTemporaryFile() as signature:
        os.write(signature.fileno(), (record.signature or "").encode(errors="replace"))
        return _run_ssh_keygen([*arguments, "-n", _namespace(record), "-s", signature.name], record.payload())


def _namespace(record: Record) -> str:
    """Returns the signature namespace of the record's kind, so that a key may sign checks and not overrides."""
    return f"gitext-{record.kind}"


def _run_ssh_keygen(arguments: list[str], payload: bytes, *, asks: bool = False) -> CompletedProcess[bytes]:
    try:
        # In a session of its own it has no terminal to ask on.
        return subprocess.run(
            ["ssh-keygen", "-Y", *arguments],
            input=payload,
            capture_output=True,
            env=os.environ if asks else {**os.environ, "SSH_ASKPASS_REQUIRE": "never"},
            start_new_session=not asks,
            timeout=None if asks else _TIMEOUT_SECONDS,
        )
    except FileNotFoundError:
        raise EnvironmentFailure(
            "SSH_KEYGEN_MISSING",
            "Signed records need ssh-keygen, which is not on PATH.",
            remediation="Install OpenSSH 8.4 or later.",
        ) from None
    except subprocess.TimeoutExpired:
        raise _signing_error(f"ssh-keygen gave no answer in {_TIMEOUT_SECONDS} s") from None


def _signing_error(cause: str) -> EnvironmentFailure:
    return EnvironmentFailure(
        "SIGNING_FAILED",
        f"A record could not be signed: {cause.rstrip('.')}.",
        remediation=f"Load the key with ssh-add, or name another: git config {KEY_SETTING} PATH",
    )
