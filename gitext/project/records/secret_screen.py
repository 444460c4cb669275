"""Keeps secrets out of the text that gitext shares, which every push sends and nothing can delete."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from gitext.errors import Refusal
from gitext.project.project import Project
from gitext.project.records.model import Record
from gitext.project.secrets import ALLOW_MARK, Secret, secrets_in
from gitext.text import counted

_MAX_FINDINGS = 50


def refuse_secrets(project: Project, texts: Mapping[str, str], stored: Iterable[str] = ()) -> None:
    """Refuses texts that bring a new secret, each of which is keyed by what the refusal calls it.

    A secret that the `stored` texts hold already is not new.
    """
    found = _find_new_secrets(project, texts, stored)[:_MAX_FINDINGS]
    if found:
        raise Refusal(
            "SECRET_FOUND",
            f"Nothing was saved: the text holds {counted(len(found), 'secret')}, "
            "and what gitext stores is pushed and cannot be deleted.",
            details=[
                *(f"{place}: {secret.kind}" for place, secret in found),
                f"If one is no secret, put {ALLOW_MARK} on or above its line.",
            ],
            fields={"findings": [{"place": place, "kind": secret.kind} for place, secret in found]},
            remediation="Take it out, then run the same command again.",
        )


def refuse_in_records(project: Project, records: Iterable[Record]) -> None:
    for record in records:
        refuse_secrets(project, {f"The {name}": getattr(record, name) or "" for name in record.SCREENED})


def holds_secret(project: Project, text: str | None) -> bool:
    """Says whether the text holds a secret, for a write that must not fail and so leaves the text out."""
    return bool(text and _find_new_secrets(project, {"": text}, ()))


def _find_new_secrets(project: Project, texts: Mapping[str, str], stored: Iterable[str]) -> list[tuple[str, Secret]]:
    found = [(place, secret) for place, text in texts.items() for secret in _find_secrets(text)]
    if not found:
        return []
    passing = {secret.body for _, secret in found if secret.is_allowed}
    passing.update(secret.body for text in stored for secret in _find_secrets(text))
    new = [(place, secret) for place, secret in found if secret.body not in passing]
    return new if new and project.gate_config_or_defaults().secrets.scan else []


def _find_secrets(text: str) -> Iterable[Secret]:
    return secrets_in(text.encode(errors="replace"))
