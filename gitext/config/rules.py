"""The `[rules]` table."""

from __future__ import annotations

from gitext.value import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitext.constraints import Annotated, Command, CommitType, Field, Glob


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
    changelogs: Annotated[tuple[Glob, ...], Field(description="Changelogs, and folders of entries.")] = (
        "**/{CHANGELOG,CHANGES,HISTORY,NEWS}{,.md,.rst,.txt}",
        "**/[Cc]hange[Ll]og.{md,rst,txt}",
        "**/{.changeset,changelog.d,newsfragments}/*",
    )
