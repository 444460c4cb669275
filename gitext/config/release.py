"""The `[release]` table."""

from __future__ import annotations

from gitext.value import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitext.constraints import Annotated, Field, Glob


class ReleaseConfig(Value):
    """How `release` names and describes a version."""

    tag_prefix: Annotated[
        str | None, Field(pattern=r"^(\w[\w/-]*)?$", description="By default v, unless the last tag has none.")
    ] = None
    changelog: Annotated[Glob, Field(description="The file that gets a section for each version.")] = "CHANGELOG.md"
    files: Annotated[
        tuple[Glob, ...], Field(description="Other files whose first line with the word version holds it.")
    ] = ()
    subject: Annotated[str, Field(min_length=1, description="The release commit's subject, before the version.")] = (
        "chore: release"
    )
