"""Defines the commit-message presets, and the faults that their rules report."""

from __future__ import annotations

from gitext.project.config.model import CommitConfig
from gitext.value import Value


class MessageRules(Value):
    """A `[commit]` table with every rule filled in. The defaults forbid nothing."""

    types: tuple[str, ...] = ()
    scopes: tuple[str, ...] = ()
    require_scope: bool = False
    allow_capital: bool = True
    allow_full_stop: bool = True
    max_header_length: int = 0
    max_line_length: int = 0
    allow_trailers: bool = True
    allow_attribution: bool = True
    body: str = "free"
    max_changed_lines: int = 0
    allow_fixups: bool = True
    exempt_prefixes: tuple[str, ...] = ()


class MessageFault(Value):
    """One thing wrong with a message. `rule` is a stable name for programs; `problem` and `fix` are for people."""

    rule: str
    problem: str
    fix: str

    def __str__(self) -> str:
        return f"{self.problem} {self.fix}"


NO_RULES = MessageRules()
_CONVENTIONAL = MessageRules(
    types=("feat", "fix", "perf", "refactor", "style", "test", "docs", "build", "ci", "chore", "revert"),
    allow_capital=False,
    allow_full_stop=False,
    max_header_length=100,
    max_line_length=100,
    allow_fixups=False,
)
_STRICT = _CONVENTIONAL.replace(
    types=tuple(kind for kind in _CONVENTIONAL.types if kind != "style"),
    # The one line of a why cannot be wrapped.
    max_line_length=0,
    allow_trailers=False,
    allow_attribution=False,
    body="why-line",
    max_changed_lines=200,
)
PRESETS = {"conventional": _CONVENTIONAL, "strict": _STRICT, "off": NO_RULES}


def rules_for(table: CommitConfig) -> MessageRules:
    """Lays the table's own settings over its preset."""
    chosen = {name: getattr(table, name) for name in MessageRules.FIELDS}
    return PRESETS[table.preset].replace(**{name: value for name, value in chosen.items() if value is not None})
