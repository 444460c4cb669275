"""The top of `.repo/config.toml`."""

from __future__ import annotations

from gitext.config.agents import AgentsConfig
from gitext.config.checks import CheckConfig
from gitext.config.claims import ClaimsConfig
from gitext.config.commands import CommandConfig, TriggerConfig
from gitext.config.commit import CommitConfig
from gitext.config.docs import DocsConfig
from gitext.config.forge import ForgeConfig
from gitext.config.plans import PlansConfig
from gitext.config.push import PushConfig
from gitext.config.release import ReleaseConfig
from gitext.config.rules import RulesConfig
from gitext.config.secrets import SecretsConfig
from gitext.config.verify import VerifyConfig
from gitext.value import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitext.constraints import (
        Annotated,
        Command,
        Field,
        Glob,
        Literal,
        Name,
        OrItsCommand,
        RefName,
        VariablePattern,
    )


class WorktreeConfig(Value):
    """What a new worktree, or the one that checks run in, needs besides the tracked files."""

    setup: Annotated[Command | None, Field(description="A shell command to run in each new worktree.")] = None
    setup_paths: Annotated[
        tuple[Glob, ...] | None,
        Field(
            description="All that `setup` reads besides manifests. Without it, a script counts as reading every file."
        ),
    ] = None
    copy: Annotated[tuple[Glob, ...], Field(description="Ignored files to bring along from the main checkout.")] = ()
    keep: Annotated[tuple[Glob, ...], Field(description="Dependency folders that survive between check runs.")] = (
        ".venv",
        "**/node_modules",
        "target",
    )


class Config(Value):
    """gitext's configuration."""

    workflow: Annotated[
        Literal["worktree", "pull-request", "main"], Field(description="How work reaches the default branch.")
    ] = "worktree"
    default_branch: Annotated[
        RefName | None, Field(description="By default the remote's HEAD, init.defaultBranch, main or master.")
    ] = None
    max_parallel_checks: Annotated[
        int | None, Field(ge=1, description="How many checks may run at once; by default one a core.")
    ] = None
    pass_env: Annotated[
        tuple[VariablePattern, ...],
        Field(
            description="The caller's variables that checks and `setup` get besides the fixed set; `*` is a wildcard."
        ),
    ] = ()
    commit: CommitConfig = CommitConfig()
    push: PushConfig = PushConfig()
    worktree: WorktreeConfig = WorktreeConfig()
    verify: VerifyConfig = VerifyConfig()
    plans: PlansConfig = PlansConfig()
    forge: ForgeConfig = ForgeConfig()
    claims: ClaimsConfig = ClaimsConfig()
    agents: AgentsConfig = AgentsConfig()
    secrets: SecretsConfig = SecretsConfig()
    release: ReleaseConfig = ReleaseConfig()
    docs: DocsConfig = DocsConfig()
    rules: RulesConfig = RulesConfig()
    checks: dict[Name, CheckConfig] = {}
    commands: dict[Name, Annotated[CommandConfig, OrItsCommand]] = {}
    triggers: dict[Name, TriggerConfig] = {}
