"""Judges a commit message's first line: `type(scope)!: subject`."""

from __future__ import annotations

import re
from collections.abc import Iterator

from gitext import text
from gitext.gates.messages.presets import MessageFault, MessageRules
from gitext.text import excerpt

_BYTE_ORDER_MARK = "\ufeff"
_TYPE_AND_SCOPE = re.compile(r"(?P<type>[_-]*[^\W_][\w-]*)(?:\((?P<scope>.*)\))?!?", re.DOTALL)


def header_faults(header: str, rules: MessageRules) -> Iterator[MessageFault]:
    if 0 < rules.max_header_length < len(header):
        yield MessageFault(
            rule="header-max-length",
            problem=f"The first line has {len(header)} characters.",
            fix=f"Shorten it to {rules.max_header_length}.",
        )
    if header.startswith(_BYTE_ORDER_MARK):
        yield MessageFault(
            rule="header-trim",
            problem="The message starts with a byte order mark (BOM), which git would store.",
            fix="Save it as UTF-8 without a BOM.",
        )
        header = header[1:]
    if header[:1].isspace():
        yield MessageFault(rule="header-trim", problem="The first line starts with white space.", fix="Remove it.")
        header = header.lstrip()

    kind, scope, subject = split_header(header)
    if rules.types and not kind:
        yield _format_fault(header, rules)
    else:
        if rules.types and kind not in rules.types:
            yield _type_fault(kind, rules.types)
        if rules.scopes or rules.require_scope:
            yield from _scope_faults(scope, rules)
        if not subject:
            yield MessageFault(rule="subject-empty", problem="The subject is empty.", fix="Say what the commit does.")
        elif not rules.allow_capital and subject[0].istitle():
            yield from _case_faults(subject)
    if not rules.allow_full_stop and header.endswith(".") and not header.endswith("..."):
        yield MessageFault(rule="subject-full-stop", problem="The subject ends with a full stop.", fix="Remove it.")


def split_header(header: str) -> tuple[str, str, str]:
    """Returns the type, scope and subject. A header of another shape is all subject."""
    prefix, colon, subject = f"{header} ".partition(": ")
    parts = _TYPE_AND_SCOPE.fullmatch(prefix) if colon else None
    return (parts["type"], parts["scope"] or "", subject[:-1]) if parts else ("", "", header)


def _format_fault(header: str, rules: MessageRules) -> MessageFault:
    if header.startswith(('Revert "', 'Reapply "')):
        return MessageFault(
            rule="header-format",
            problem="The first line reads like git's own revert, but no line names the reverted commit.",
            fix='Add "This reverts commit ID." to the body.',
        )
    shape = "type(scope): subject" if rules.require_scope else "type: subject"
    opening = header.partition(" ")[0]
    unseen = "a tab" if "\t" in opening else text.name_lookalike_in(opening)
    cause = f": it holds {unseen}" if unseen else ""
    return MessageFault(
        rule="header-format",
        problem=f'The first line does not have the form "{shape}"{cause}.',
        fix=f"Start it with a type, a colon and a space. The types are {', '.join(rules.types)}.",
    )


def _type_fault(kind: str, types: tuple[str, ...]) -> MessageFault:
    fix = f'Write "{kind.lower()}".' if kind.lower() in types else f"Use one of {', '.join(types)}."
    return MessageFault(rule="type-enum", problem=f'"{excerpt(kind)}" is not an allowed type.', fix=fix)


def _scope_faults(scope: str, rules: MessageRules) -> Iterator[MessageFault]:
    choices = f"Use one of {', '.join(rules.scopes)}." if rules.scopes else "Name the part that changes."
    if not scope.strip():
        if rules.require_scope:
            problem = 'The first line has no scope, as in "type(scope): subject".'
            yield MessageFault(rule="scope-empty", problem=problem, fix=choices)
    elif rules.scopes:
        allowed = {spelling for name in rules.scopes for spelling in text.spellings(name)}
        for name in dict.fromkeys(map(str.strip, scope.split(","))):
            if name not in allowed and not allowed.issuperset(name.split("/")):
                yield MessageFault(
                    rule="scope-enum", problem=f'"{excerpt(name)}" is not an allowed scope.', fix=choices
                )


def _case_faults(subject: str) -> Iterator[MessageFault]:
    words = [word for word in subject.split() if word.isalpha()]
    if len(words) > 1 and subject.isupper() and all(map(str.isupper, words)):
        yield MessageFault(rule="subject-case", problem="The subject is all capitals.", fix="Write it in lower case.")
    elif not _is_name(first := subject.split(maxsplit=1)[0]):
        yield MessageFault(
            rule="subject-case",
            problem="The subject starts with a capital.",
            fix=f'Write "{excerpt(first.lower())}", or put a name in `backticks`.',
        )


def _is_name(word: str) -> bool:
    """Says whether a capital belongs to an acronym or identifier (API, C, GitHub, S3, Node.js), not to a sentence."""
    length = next((place for place, character in enumerate(word) if not character.isalpha()), len(word))
    letters, rest = word[:length], word[length:]
    if any(map(str.isupper, letters[1:])) or (length == 1 and letters not in "AI"):
        return True
    return rest[:1].isdigit() or rest.startswith(("_", "(", "::", "/O")) or (rest[:1] == "." and rest[1:2].isalpha())
