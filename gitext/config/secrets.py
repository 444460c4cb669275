"""The `[secrets]` table."""

from __future__ import annotations

from gitext.value import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitext.constraints import Annotated, Field, Glob


class SecretsConfig(Value):
    """The scan of new commits for private keys and tokens."""

    scan: Annotated[bool, Field(description="Whether the gates refuse a commit that adds a secret.")] = True
    allow: Annotated[tuple[Glob, ...], Field(description="Files that may hold them, such as test keys.")] = ()
