"""The `[agents]` section."""

from __future__ import annotations

from gitext.value import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitext.constraints import Annotated, Field, Literal

# The nearest point at which work is out of the agent's hands. Under `main`, people often commit for it.
_USUAL_ENDPOINT = {"worktree": "landed", "pull-request": "pr", "main": "off"}


class AgentsConfig(Value):
    """What gitext does inside coding agents."""

    hosts: Annotated[
        tuple[Literal["claude-code", "codex", "gemini", "cursor", "opencode", "pi"], ...] | None,
        Field(description="The hosts to set up. By default those with files here, else claude-code and codex."),
    ] = None
    review: Annotated[
        bool, Field(description="Keep a reviewing agent from writing product files, and its implementer from commits.")
    ] = False
    endpoint: Annotated[
        Literal["committed", "landed", "pr", "green", "merged", "off"] | None,
        Field(description="How far an agent takes its work before it stops. By workflow: landed, pr, or off for main."),
    ] = None

    def endpoint_under(self, workflow: str) -> str:
        return self.endpoint or _USUAL_ENDPOINT[workflow]
