"""The `[verify]` table."""

from __future__ import annotations

from gitext.value import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitext.constraints import Annotated, Field, Literal


class VerifyConfig(Value):
    """The evidence that `verify` and the server's hook require."""

    signed_checks: Annotated[
        bool, Field(description="Require a signed pass of each push-stage check on the last commit's content.")
    ] = False
    verdicts: Annotated[
        Literal["off", "any", "non-author"], Field(description="Whose approving verdict each commit needs.")
    ] = "off"
    signed_verdicts: Annotated[
        bool, Field(description="Count only signed verdicts. Anyone who can push can forge an unsigned one.")
    ] = True
