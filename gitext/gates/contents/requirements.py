"""Decides what a commit must come with."""

from __future__ import annotations

from gitext.project.config.model import RulesConfig
from gitext.value import Value

TEST = "test"
CHANGELOG = "changelog entry"


class Brought(Value):
    """What one commit brings, with its fixups."""

    type: str
    code: bool
    test: bool
    changelog: bool


def lacking(brought: Brought, rules: RulesConfig) -> list[str]:
    if brought.type not in (kind.lower() for kind in rules.types):
        return []
    missing = {
        TEST: rules.require_test and brought.code and not brought.test,
        CHANGELOG: rules.require_changelog and not brought.changelog,
    }
    return [what for what, is_missing in missing.items() if is_missing]


def needs_red_proof(brought: Brought, rules: RulesConfig) -> bool:
    """A fix to the tests themselves leaves no code to take away."""
    return bool(rules.red_proof) and brought.type == "fix" and brought.code and brought.test
