"""The `[checks.NAME]` tables."""

from __future__ import annotations

from gitext.value import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitext.constraints import Annotated, Command, Field, Glob, Literal, VariablePattern

BASELINE_PATH = ".repo/lint-baseline.json"


class CheckConfig(Value):
    """One check."""

    run: Annotated[Command, Field(description="The shell command; exit status 0 is a pass.")]
    paths: Annotated[tuple[Glob, ...], Field(description="All that the check reads; by default the whole tree.")] = ()
    stages: Annotated[tuple[Literal["commit", "finish", "push"], ...], Field(description="The gates that run it.")] = (
        "finish",
        "push",
    )
    timeout: Annotated[float, Field(gt=0, description="Seconds after which the check is ended and fails.")] = 900
    fix: Annotated[
        Command | None, Field(description="A shell command that `check --fix` runs first, such as a formatter.")
    ] = None
    format: Annotated[
        Literal["ruff", "sarif"] | None,
        Field(description="The report that `run` prints. Only findings beyond the lint baseline then fail."),
    ] = None
    env: Annotated[
        Literal["global", "local", "dev", "prod"] | None,
        Field(description="The scope of `.repo/env.toml` whose values this check gets."),
    ] = None
    pass_env: Annotated[
        tuple[VariablePattern, ...], Field(description="More of the caller's variables that this check gets.")
    ] = ()
    concurrent: Annotated[
        bool, Field(description="Let runs of this check overlap, as they share no port, database or folder.")
    ] = False
    trust_in_place: Annotated[
        bool, Field(description="Let gates reuse a pass of plain `check`, although ignored files may have helped it.")
    ] = False
