"""The `[claims]` section."""

from __future__ import annotations

from gitext.value import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitext.constraints import Annotated, Field, Literal


class ClaimsConfig(Value):
    """How plans are claimed."""

    lease: Annotated[
        int, Field(ge=1, le=366 * 86400, description="The seconds without activity after which a claim expires.")
    ] = 4 * 3600
    referee: Annotated[
        Literal["remote", "local"], Field(description="Whether a claim counts only once the remote has accepted it.")
    ] = "remote"
