"""The `[commands]` and `[triggers.NAME]` tables."""

from __future__ import annotations

from gitext.value import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitext.constraints import Annotated, Command, Field, Literal, Name


class CommandConfig(Value):
    """A named command. Under `[commands]`, `NAME = "text"` is short for a table with `run` alone."""

    run: Annotated[Command, Field(description="The shell command.")]
    description: Annotated[str, Field(description="What it is for.")] = ""
    timeout: Annotated[float, Field(gt=0, description="Seconds after which a trigger's run of it is ended.")] = 900
    snapshot: Annotated[
        Literal["git"] | None, Field(description="Call the result stale if the checkout changed while it ran.")
    ] = None


class TriggerConfig(Value):
    """Runs a named command when something happens."""

    on: Annotated[Literal["pushed", "landed", "landing-failed", "ci-finished"], Field(description="The event.")]
    command: Annotated[Name, Field(description="The name of a command under `[commands]`.")]
    deliver: Annotated[
        Literal["inbox", "print"],
        Field(description="Run it in the background for the owner's inbox, or wait for it and print its result."),
    ] = "inbox"
