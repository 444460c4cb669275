"""The `[commit]` table."""

from __future__ import annotations

from gitext.value import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitext.constraints import Annotated, Field, Literal


class CommitConfig(Value):
    """The commit-message policy."""

    preset: Annotated[Literal["conventional", "strict", "off"], Field(description="The rules to start from.")] = (
        "conventional"
    )
