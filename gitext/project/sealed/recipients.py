"""Changes who can read which scope, and reseals the values to match."""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Callable, Sequence

from gitext.errors import Refusal, UsageError
from gitext.project.project import Project
from gitext.project.sealed import cipher, env_file, keys
from gitext.project.sealed.env_file import EnvDraft, editing
from gitext.project.sealed.model import ENV_PATH, SCOPES, STAGES, EnvEntry, EnvFile, Recipient
from gitext.project.sealed.versions import Audiences, Versions
from gitext.text import shell_word
from gitext.value import Value

CI = "ci"
_NAME = re.compile(r"\w[\w.@+-]{0,63}")
_START = b"""\
# Edit this file with `git ext env`. Each recipient reads global and the scopes listed.
[recipients]

[global]

[local]

[dev]

[prod]
"""


class Membership(Value):
    """A user's key, and whether the file lists it."""

    name: str
    public_key: str
    is_recipient: bool
    new_key_file: str | None = None


class RecipientChange(Value):
    """What a change of recipients did to the values."""

    resealed: list[str]
    rotate: list[str] = []
    """The values that someone could read before and no longer may. History still lets them."""


def init(project: Project) -> Membership:
    """Gives the user a key. The first user becomes the recipient of every scope, and can then add later ones."""
    with editing(project, start=_START) as draft:
        if held := keys.holders(draft.file, keys.find_identities(draft.file)):
            return Membership(name=held[0].name, public_key=held[0].key, is_recipient=True)
        path = keys.path_for(project.checkout_root(), project.repo.common_dir)
        is_new = not os.path.exists(path)
        if is_new:
            identity = keys.generate()
            keys.keep(path, f"# public key: {identity.to_public()}\n{identity}\n".encode())
        key = str(keys.stored_at(path)[0].to_public())
        is_first = not draft.file.recipients
        name = project.actor if is_first else _propose_name(draft.file, project.actor)
        if is_first:
            draft.put_recipient(Recipient(name=name, key=key, scopes=STAGES))
    return Membership(name=name, public_key=key, is_recipient=is_first, new_key_file=path if is_new else None)


def _propose_name(file: EnvFile, actor: str) -> str:
    """Returns a name that `add` takes. On a person's second machine, their address names another key already."""
    stem = actor if _NAME.fullmatch(actor) else "-".join(re.findall(r"\w+", actor))[:60] or "user"
    names = itertools.chain([stem], (f"{stem[:60]}-{number}" for number in itertools.count(2)))
    return next(name for name in names if file.recipient(name) is None)


def import_key(project: Project, content: bytes) -> Membership:
    """Saves a recipient's private key on this machine."""
    root = project.checkout_root()
    file = env_file.read(root)
    identities = keys.identities_in(content)
    held = keys.holders(file, identities)
    if not held:
        cause = f"belongs to no recipient in {ENV_PATH}" if identities else "is not one, or has a passphrase"
        raise Refusal(
            "ENV_KEY_WRONG" if identities else "ENV_KEY_INVALID",
            f"The private key that was given {cause}, so it was not saved.",
            remediation="Give a recipient's age or SSH key, or make a key of your own: git repo env init",
        )
    membership = Membership(name=held[0].name, public_key=held[0].key, is_recipient=True)
    if any(keys.holders(file, keys.stored_at(path)) == held for path in keys.list_saved()):
        return membership
    path = keys.path_for(root, " ".join(recipient.key for recipient in held))
    keys.keep(path, content)
    return membership.replace(new_key_file=path)


def add(project: Project, name: str, key: str, scopes: Sequence[str], *, dry_run: bool) -> RecipientChange:
    """Adds a recipient, or sets the scopes of one who is listed already."""
    recipient = Recipient(name=name, key=env_file.without_comment(key), scopes=_order_scopes(scopes))
    # Neither word is repeated in an error: either may be a private key given by mistake.
    if not _NAME.fullmatch(name) or keys.public_key(recipient.key) is None:
        raise UsageError(
            "USAGE",
            "Give a short name, then a public key that starts with age1, ssh-ed25519 or ssh-rsa.",
            remediation='git repo env key add NAME "$(cat id_ed25519.pub)"',
        )
    with editing(project, dry_run=dry_run) as draft:
        for other in draft.file.recipients:
            if (other.name == name) != (other.key == recipient.key):
                raise _recipient_exists_error(other, "with another key" if other.name == name else "with that key")
        return _replace_recipient(project, draft, name, recipient)


def remove(project: Project, name: str, *, dry_run: bool) -> RecipientChange:
    with editing(project, dry_run=dry_run) as draft:
        if draft.file.recipient(name) is None:
            raise Refusal("ENV_NO_RECIPIENT", "No recipient has that name.", remediation="git repo env key ls")
        return _replace_recipient(project, draft, name, None)


def reseal(project: Project, *, dry_run: bool) -> RecipientChange:
    """Seals each outdated value again, for the recipients that are listed now."""
    with editing(project, dry_run=dry_run) as draft:
        file, outdated = draft.file, draft.file.outdated()
        audiences = Audiences(_read_history(project) if outdated else [])
        exposed = [entry.label for entry in outdated if audiences.unlisted_readers(file, entry)]
        return RecipientChange(resealed=_reseal(draft, file, outdated), rotate=exposed)


def add_ci(project: Project, scopes: Sequence[str], send: Callable[[str], None], *, dry_run: bool) -> RecipientChange:
    """Makes a key for CI and hands it to `send`. It is kept nowhere else: a person's would outlast their removal."""
    with editing(project, dry_run=dry_run) as draft:
        if existing := draft.file.recipient(CI):
            raise _recipient_exists_error(existing, "and only the forge has its key")
        identity = keys.generate()
        recipient = Recipient(name=CI, key=str(identity.to_public()), scopes=_order_scopes(scopes))
        change = _replace_recipient(project, draft, CI, recipient)
        if not dry_run:
            send(str(identity))
    return change


def _order_scopes(scopes: Sequence[str]) -> tuple[str, ...]:
    return tuple(scope for scope in STAGES if scope in scopes)


def _recipient_exists_error(recipient: Recipient, how: str) -> Refusal:
    return Refusal(
        "ENV_RECIPIENT_EXISTS",
        f"{recipient.name} is a recipient already, {how}.",
        remediation=f"To replace it, first run: git repo env key remove {shell_word(recipient.name)}",
    )


def _replace_recipient(project: Project, draft: EnvDraft, name: str, new: Recipient | None) -> RecipientChange:
    """Replaces the recipient of that name, or removes them if `new` is None, and reseals what that affects."""
    before = draft.file
    old = before.recipient(name)
    others = tuple(recipient for recipient in before.recipients if recipient != old)
    after = before.replace(recipients=(*others, new) if new else others)
    if new:
        draft.put_recipient(new)
    else:
        draft.remove("recipients", name)
    affected = [
        entry
        for entry in before.entries
        if entry.is_sealed and bool(old and old.reads(entry.scope)) != bool(new and new.reads(entry.scope))
    ]
    lost = {scope for scope in SCOPES if old and old.reads(scope) and not (new and new.reads(scope))}
    rotate = _list_exposed_values(old, lost, [before, *_read_history(project)]) if old and lost else []
    return RecipientChange(resealed=_reseal(draft, after, affected), rotate=rotate)


def _list_exposed_values(reader: Recipient, scopes: set[str], files: list[EnvFile]) -> list[str]:
    """Lists the values in those scopes that the reader could open in any of the files.

    A value that was since removed, or moved to another scope, may well still be in use.
    """
    labels = (
        entry.label
        for file in files
        for entry in file.entries
        if entry.is_sealed and entry.scope in scopes and reader.key in file.reader_keys(entry.scope)
    )
    return list(dict.fromkeys(labels))


def _read_history(project: Project) -> list[EnvFile]:
    tips = [tip for name in ("HEAD", "MERGE_HEAD") if (tip := project.repo.resolve(name))]
    return Versions(project.repo).reached_by(tips) if tips else []


def _reseal(draft: EnvDraft, after: EnvFile, entries: list[EnvEntry]) -> list[str]:
    opener = cipher.Opener(draft.file)
    for entry in entries:
        draft.put(cipher.seal(after, entry.scope, entry.name, opener.value(entry)))
    return [entry.label for entry in entries]
