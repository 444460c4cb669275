"""Declares what `.repo/config.toml` may hold.

Each table has a class, in the order of `docs/configuration.md`, and `Config` at the end puts them together. That page
is generated from the docstrings and descriptions here. `[forge]` never names a host: that comes from the remote's URL.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Literal

from gitext.project.known_files import CHANGELOG_GLOBS, LOCK_GLOBS
from gitext.value import Value

if TYPE_CHECKING:
    from pydantic import Field

    from gitext.project.constraints import (
        AbleToRestage,
        BranchPrefix,
        Command,
        CommandPattern,
        CommitScope,
        CommitType,
        DeniedGlob,
        Folder,
        Glob,
        Name,
        OrItsCommand,
        RefName,
        RefPattern,
        RepositoryName,
        RepositoryPath,
        VariablePattern,
        WithItsMatch,
    )

BASELINE_PATH = ".repo/lint-baseline.json"
CANDIDATE_PREFIX = "gitext/candidate/"
"""How the branches begin on which the forge's CI runs the checks with `on = "ci"`."""

Endpoint = Literal["committed", "landed", "pr", "green", "merged", "off"]
EventName = Literal["pushed", "landed", "landing-failed", "ci-finished", "needs-person", "command"]

# The nearest point at which work is out of the agent's hands. Under `main`, people often commit for it.
_USUAL_ENDPOINT: dict[str, Endpoint] = {"worktree": "landed", "pull-request": "pr", "main": "off"}


class CommitConfig(Value):
    """The commit-message policy. A rule that is not set here comes from the preset."""

    preset: Annotated[Literal["conventional", "strict", "off"], Field(description="The rules to start from.")] = (
        "conventional"
    )
    types: Annotated[
        tuple[CommitType, ...] | None, Field(description="The types that a header may have; [] allows any header.")
    ] = None
    scopes: Annotated[
        tuple[CommitScope, ...] | None, Field(description="The scopes that a header may have; [] allows any.")
    ] = None
    require_scope: Annotated[bool | None, Field(description="Whether every header needs a scope.")] = None
    allow_capital: Annotated[bool | None, Field(description="Whether a subject may start like a sentence.")] = None
    allow_full_stop: Annotated[bool | None, Field(description="Whether a subject may end with a full stop.")] = None
    max_header_length: Annotated[
        int | None, Field(ge=0, description="The most characters in the first line; 0 is no limit.")
    ] = None
    max_line_length: Annotated[
        int | None, Field(ge=0, description="The most characters in a later line without a URL; 0 is no limit.")
    ] = None
    allow_trailers: Annotated[bool | None, Field(description="Whether the body may have `Key: value` lines.")] = None
    allow_attribution: Annotated[bool | None, Field(description="Whether a message may credit a coding agent.")] = None
    body: Annotated[
        Literal["free", "why-line"] | None,
        Field(description="With why-line, a commit over max_changed_lines has a one-line body and others have none."),
    ] = None
    max_changed_lines: Annotated[
        int | None, Field(ge=0, description="A commit that changes more lines must say why; 0 is no limit.")
    ] = None
    allow_fixups: Annotated[
        bool | None, Field(description="Whether fixup!, squash! and amend! commits may reach a protected branch.")
    ] = None
    exempt_prefixes: Annotated[
        tuple[Annotated[str, Field(min_length=1)], ...] | None,
        Field(description="Messages that start with one of these pass, such as a bot's."),
    ] = None


class PushConfig(Value):
    """Which refs a push may not delete or rewrite."""

    protected: Annotated[
        tuple[RefPattern, ...], Field(description="Branches to protect besides the default one, such as release/*.")
    ] = ()
    movable_tags: Annotated[
        tuple[RefPattern, ...], Field(description="Tags that may be moved or deleted once published, such as nightly.")
    ] = ()


class WorktreeConfig(Value):
    """What a new worktree, or the one that checks run in, needs besides the tracked files."""

    setup: Annotated[Command | None, Field(description="A shell command to run in each new worktree.")] = None
    teardown: Annotated[
        Command | None, Field(description="A shell command to run in a worktree before it is removed.")
    ] = None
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
    branch_prefix: Annotated[
        BranchPrefix, Field(description="What goes before a worktree's name to name its branch. It may be empty.")
    ] = "wt/"
    folder: Annotated[
        Folder, Field(description="Where new worktrees go, from the main checkout. `{repo}` is that checkout's name.")
    ] = ".worktrees"


class LandingConfig(Value):
    """How branches land."""

    resolve: Annotated[bool, Field(description="Settle by rule the conflicts whose result is not in doubt.")] = True
    regenerate: Annotated[
        dict[Glob, Command],
        Field(description="For each pattern of generated files, the shell command that settles a conflict in them."),
    ] = {}
    regenerate_timeout: Annotated[float, Field(gt=0, description="Seconds that each such command may take.")] = 300
    squash: Annotated[bool, Field(description="Land each branch as one commit, unless `--no-squash` is given.")] = False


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
    shared: Annotated[
        tuple[Glob, ...], Field(description="Files that every plan may change, and that overlap nothing.")
    ] = (*CHANGELOG_GLOBS, *LOCK_GLOBS)


class ForgeConfig(Value):
    """Where pull requests live and CI results come from."""

    kind: Annotated[
        Literal["github", "gitlab", "gitea", "none"] | None,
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
    max_candidates: Annotated[
        int, Field(ge=1, le=64, description='How many candidates a lander has on CI at once, for `on = "ci"`.')
    ] = 4


class ClaimsConfig(Value):
    """How plans are claimed."""

    lease: Annotated[
        int, Field(ge=1, le=366 * 86400, description="The seconds without activity after which a claim expires.")
    ] = 4 * 3600
    referee: Annotated[
        Literal["remote", "local"], Field(description="Whether a claim counts only once the remote has accepted it.")
    ] = "remote"


class RunnerConfig(Value):
    """An agent for `work --agent NAME`. Under `[agents.runners]`, `NAME = "text"` is short for `run` alone."""

    run: Annotated[Command, Field(description="The shell command. The brief is on its input and in `$GITEXT_BRIEF`.")]
    interactive: Annotated[
        Command | None, Field(description="The shell command under `--tmux`, where its input is the window.")
    ] = None


class AgentsConfig(Value):
    """What gitext does inside coding agents."""

    hosts: Annotated[
        tuple[Literal["claude-code", "codex", "gemini", "cursor", "copilot", "opencode", "pi"], ...] | None,
        Field(description="The hosts to set up. By default those with files here, else claude-code and codex."),
    ] = None
    review: Annotated[
        bool, Field(description="Keep a reviewing agent from writing product files, and its implementer from commits.")
    ] = False
    endpoint: Annotated[
        Endpoint | None,
        Field(description="How far an agent takes its work before it stops. By workflow: landed, pr, or off for main."),
    ] = None
    deny: Annotated[
        tuple[DeniedGlob, ...] | None,
        Field(
            description="What agents may not read, besides .env files and gitext's keys. ! lifts; [] denies nothing."
        ),
    ] = None
    runners: dict[Name, Annotated[RunnerConfig, OrItsCommand]] = {}

    def endpoint_under(self, workflow: str) -> Endpoint:
        """Returns the configured endpoint, or the usual one for that workflow."""
        return self.endpoint or _USUAL_ENDPOINT[workflow]


class SecretsConfig(Value):
    """The scan of new commits, tags and shared text for private keys and tokens."""

    scan: Annotated[bool, Field(description="Whether a commit, tag or record with a secret is refused.")] = True
    allow: Annotated[tuple[Glob, ...], Field(description="Files that may hold them, such as test keys.")] = ()


class ReleaseConfig(Value):
    """How `release` names and describes a version."""

    tag_prefix: Annotated[
        str | None,
        Field(pattern=r"^([\w@]([\w@-]|[./][\w@])*[./]?)?$", description="By default v, unless the last tag has none."),
    ] = None
    changelog: Annotated[
        Glob | None,
        Field(
            description="The file that gets a section for each version. By default the one there is, or CHANGELOG.md."
        ),
    ] = None
    files: Annotated[tuple[Glob, ...], Field(description="Other manifests and files that hold the version.")] = ()
    lines: Annotated[
        tuple[str, ...], Field(description="Exact places that hold it, each as PATH: TEXT with {version} in the text.")
    ] = ()
    ignore: Annotated[
        tuple[Glob, ...], Field(description="Manifests, changelogs and other files that a release leaves alone.")
    ] = ()
    subject: Annotated[str, Field(min_length=1, description="The release commit's subject, before the version.")] = (
        "chore: release"
    )


class DocsConfig(Value):
    """The Markdown pages that `docs` checks and indexes."""

    folder: Annotated[Glob, Field(description="The folder whose pages are checked and indexed.")] = "docs"
    index: Annotated[
        str, Field(pattern=r"^([^/\x00]+\.md)?$", description='The index page in that folder; "" for none.')
    ] = "README.md"
    paths: Annotated[
        tuple[Glob, ...], Field(description="More pages to check. A pattern with `!` leaves pages out, anywhere.")
    ] = ("*.md",)


class RulesConfig(Value):
    """House rules about what a commit comes with. All are off by default."""

    require_test: Annotated[bool, Field(description="A commit of those types must add or change a test.")] = False
    require_changelog: Annotated[bool, Field(description="It must add a line to a changelog.")] = False
    types: Annotated[tuple[CommitType, ...], Field(description="The commit types that these two rules judge.")] = (
        "feat",
        "fix",
    )
    red_proof: Annotated[
        Command | None, Field(description='Runs the test files in "$@". A fix\'s tests must fail without the fix.')
    ] = None
    timeout: Annotated[float, Field(gt=0, description="Seconds that each run of `red_proof` may take.")] = 900
    tests: Annotated[tuple[Glob, ...], Field(description="Files that hold tests.")] = (
        "**/{test_*,*_test,tests}.py",
        "**/*.{test,spec}.{js,jsx,mjs,cjs,ts,tsx,mts,cts}",
        "**/{test,__tests__}/*.{js,jsx,mjs,cjs,ts,tsx,mts,cts}",
        "**/*_test.go",
        "**/tests/*.rs",
    )
    test_support: Annotated[tuple[Glob, ...], Field(description="Fixtures, snapshots and other parts of tests.")] = (
        "**/{test,tests,testdata,__tests__,__snapshots__,__mocks__}/**",
        "**/conftest.py",
    )
    changelogs: Annotated[tuple[Glob, ...], Field(description="Changelogs, and folders of entries.")] = CHANGELOG_GLOBS


class CheckConfig(Value):
    """One check."""

    run: Annotated[Command, Field(description="The shell command; exit status 0 is a pass.")]
    paths: Annotated[tuple[Glob, ...], Field(description="All that the check reads; by default the whole tree.")] = ()
    stages: Annotated[tuple[Literal["commit", "finish", "push"], ...], Field(description="The gates that run it.")] = (
        "finish",
        "push",
    )
    on: Annotated[
        Literal["local", "ci"], Field(description="Where a landing runs it: here, or as a job of the forge's CI.")
    ] = "local"
    timeout: Annotated[float, Field(gt=0, description="Seconds after which the check is ended and fails.")] = 900
    fix: Annotated[
        Command | None, Field(description="A shell command that `check --fix` runs first, such as a formatter.")
    ] = None
    restage: Annotated[
        bool, Field(description="When the check fails at a commit, let `fix` repair the staged files and stage them.")
    ] = False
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
    retest: Annotated[
        Command | None,
        Field(description='Runs only the tests named in "$@", and writes a JUnit XML report to `$GITEXT_REPORT`.'),
    ] = None
    retries: Annotated[
        int, Field(ge=0, description="How often a landing may run the whole check again, to tell a flake from a fault.")
    ] = 1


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

    on: Annotated[EventName, Field(description="The event.")]
    command: Annotated[Name, Field(description="The name of a command under `[commands]`.")]
    deliver: Annotated[
        Literal["inbox", "print"],
        Field(description="Run it in the background for the owner's inbox, or wait for it and print its result."),
    ] = "inbox"
    match: Annotated[
        CommandPattern | None, Field(description='With `on = "command"`, a glob over an agent\'s shell command.')
    ] = None
    run_in: Annotated[
        Literal["main", "worktree"], Field(description="Run it in the main checkout, or in the event's worktree.")
    ] = "main"


class CandidateConfig(Value):
    """A command that is measured. Under `candidates`, `NAME = "text"` is short for a table with `run` alone."""

    run: Annotated[Command, Field(description="The shell command.")]
    setup: Annotated[
        Command | None, Field(description="A shell command that runs once before, unmeasured, such as a build.")
    ] = None


class MetricConfig(Value):
    """A metric that every candidate prints, or the weight of the built-in `wall`, `cpu` or `memory`."""

    weight: Annotated[
        float, Field(ge=0, le=1000, description="Its share in the score. With 0 it is only shown, and fails no limit.")
    ] = 1
    better: Annotated[Literal["lower", "higher"], Field(description="Which way is good.")] = "lower"
    unit: Annotated[str, Field(max_length=20, description="What to show after its name.")] = ""


class BenchConfig(Value):
    """A benchmark, for `bench NAME`."""

    runs: Annotated[int, Field(ge=3, le=1000, description="How often each candidate is measured.")] = 10
    max_runs: Annotated[
        int, Field(ge=20, le=1000, description="How often at most, while `--max-slowdown` has no clear answer.")
    ] = 40
    warmup: Annotated[int, Field(ge=0, le=1000, description="How often each runs before that, unmeasured.")] = 1
    timeout: Annotated[float, Field(gt=0, description="Seconds after which one run or setup is ended and fails.")] = 300
    pass_env: Annotated[
        tuple[VariablePattern, ...], Field(description="More of the caller's variables that the candidates get.")
    ] = ()
    candidates: Annotated[dict[Name, Annotated[CandidateConfig, OrItsCommand]], Field(min_length=1, max_length=12)]
    metrics: Annotated[dict[Name, MetricConfig], Field(max_length=10)] = {}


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
    repos: Annotated[
        dict[RepositoryName, RepositoryPath],
        Field(description="Sibling repositories that plans may name, each with its path from the main checkout."),
    ] = {}
    commit: CommitConfig = CommitConfig()
    push: PushConfig = PushConfig()
    worktree: WorktreeConfig = WorktreeConfig()
    landing: LandingConfig = LandingConfig()
    verify: VerifyConfig = VerifyConfig()
    plans: PlansConfig = PlansConfig()
    forge: ForgeConfig = ForgeConfig()
    claims: ClaimsConfig = ClaimsConfig()
    agents: AgentsConfig = AgentsConfig()
    secrets: SecretsConfig = SecretsConfig()
    release: ReleaseConfig = ReleaseConfig()
    docs: DocsConfig = DocsConfig()
    rules: RulesConfig = RulesConfig()
    checks: dict[Name, Annotated[CheckConfig, AbleToRestage]] = {}
    commands: dict[Name, Annotated[CommandConfig, OrItsCommand]] = {}
    triggers: dict[Name, Annotated[TriggerConfig, WithItsMatch]] = {}
    bench: dict[Name, BenchConfig] = {}


def checks_of(config: Config, stage: str) -> list[str]:
    """Returns the names of the checks that a stage runs."""
    return [name for name, check in config.checks.items() if stage in check.stages]


def checks_on_ci(config: Config) -> list[str]:
    """Returns the names of the checks that the forge's CI runs, each in a job of that name."""
    return [name for name, check in config.checks.items() if check.on == "ci"]
