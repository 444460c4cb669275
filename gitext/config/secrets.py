"""The `[secrets]` table."""

from __future__ import annotations

from gitext.value import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitext.constraints import Annotated, Field, Glob


class SecretsConfig(Value):
    """The scan of new commits, tags and shared text for private keys and tokens."""

    scan: Annotated[bool, Field(description="Whether a commit, tag or record with a secret is refused.")] = True
    allow: Annotated[tuple[Glob, ...], Field(description="Files that may hold them, such as test keys.")] = ()
