"""The `[plans]` table."""

from __future__ import annotations

from gitext.value import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitext.constraints import Annotated, Field, Literal


class PlansConfig(Value):
    """Which changes need a plan, and what makes a plan approved."""

    require: Annotated[
        Literal["off", "multi-file", "always"],
        Field(description="Which changes need a plan: none, those of two files or more, or all."),
    ] = "off"
    approvers: Annotated[int, Field(ge=1, le=100, description="How many people must approve a plan.")] = 1
    non_author: Annotated[
        bool, Field(description="Count no approval from anyone who wrote a revision that changed the scope.")
    ] = False
    signed: Annotated[
        bool, Field(description="Count only signed approvals. Anyone who can push can forge an unsigned one.")
    ] = False
    away: Annotated[bool, Field(description="Count approvals that an agent gave under a person's `away`.")] = True
