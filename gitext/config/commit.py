"""The `[commit]` table."""

from __future__ import annotations

from gitext.value import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitext.constraints import Annotated, CommitScope, CommitType, Field, Literal


class CommitConfig(Value):
    """The commit-message policy. A rule that is not set here comes from the preset."""

    preset: Annotated[Literal["conventional", "strict", "off"], Field(description="The rules to start from.")] = (
        "conventional"
    )
    types: Annotated[
        tuple[CommitType, ...] | None, Field(description="The types that a header may have; [] allows any header.")
    ] = None
    scopes: Annotated[
        tuple[CommitScope, ...] | None, Field(description="The scopes that a header may have; [] allows any.")
    ] = None
    require_scope: Annotated[bool | None, Field(description="Whether every header needs a scope.")] = None
    allow_capital: Annotated[bool | None, Field(description="Whether a subject may start like a sentence.")] = None
    allow_full_stop: Annotated[bool | None, Field(description="Whether a subject may end with a full stop.")] = None
    max_header_length: Annotated[
        int | None, Field(ge=0, description="The most characters in the first line; 0 is no limit.")
    ] = None
    max_line_length: Annotated[
        int | None, Field(ge=0, description="The most characters in a later line without a URL; 0 is no limit.")
    ] = None
    allow_trailers: Annotated[bool | None, Field(description="Whether the body may have `Key: value` lines.")] = None
    allow_attribution: Annotated[bool | None, Field(description="Whether a message may credit a coding agent.")] = None
    body: Annotated[
        Literal["free", "why-line"] | None,
        Field(description="With why-line, a commit over max_changed_lines has a one-line body and others have none."),
    ] = None
    max_changed_lines: Annotated[
        int | None, Field(ge=0, description="A commit that changes more lines must say why; 0 is no limit.")
    ] = None
    allow_fixups: Annotated[
        bool | None, Field(description="Whether fixup!, squash! and amend! commits may reach a protected branch.")
    ] = None
    exempt_prefixes: Annotated[
        tuple[Annotated[str, Field(min_length=1)], ...] | None,
        Field(description="Messages that start with one of these pass, such as a bot's."),
    ] = None
