"""The `[forge]` table. It never names a host: that comes from the remote's URL alone."""

from __future__ import annotations

from gitext.value import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitext.constraints import Annotated, Field, Literal


class ForgeConfig(Value):
    """Where pull requests live and CI results come from."""

    kind: Annotated[
        Literal["github", "gitlab", "none"] | None,
        Field(description="What the remote is, where the name of its host does not tell."),
    ] = None
    ci: Annotated[
        Literal["auto", "forge", "notes", "off"],
        Field(description="Where CI results come from: the forge if there is one, the forge, notes alone, or nowhere."),
    ] = "auto"
    required: Annotated[
        tuple[str, ...], Field(description="Jobs that must report before a commit counts as green.")
    ] = ()
    timeout: Annotated[float, Field(gt=0, description="How many seconds to wait for CI.")] = 3600
    start_timeout: Annotated[
        float, Field(ge=0, description="How many seconds to wait for the forge to start a first job.")
    ] = 120
