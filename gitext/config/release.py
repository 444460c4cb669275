"""The `[release]` table."""

from __future__ import annotations

from gitext.value import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitext.constraints import Annotated, Field, Glob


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
