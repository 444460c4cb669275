"""The `[push]` table."""

from __future__ import annotations

from gitext.value import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitext.constraints import Annotated, Field, RefPattern


class PushConfig(Value):
    """Which refs a push may not delete or rewrite."""

    protected: Annotated[
        tuple[RefPattern, ...], Field(description="Branches to protect besides the default one, such as release/*.")
    ] = ()
    movable_tags: Annotated[
        tuple[RefPattern, ...], Field(description="Tags that may be moved or deleted once published, such as nightly.")
    ] = ()
