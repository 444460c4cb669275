"""The `[docs]` table."""

from __future__ import annotations

from gitext.value import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitext.constraints import Annotated, Field, Glob


class DocsConfig(Value):
    """The Markdown pages that `docs` checks and indexes."""

    folder: Annotated[Glob, Field(description="The folder whose pages are checked and indexed.")] = "docs"
    index: Annotated[
        str, Field(pattern=r"^([^/\x00]+\.md)?$", description='The index page in that folder; "" for none.')
    ] = "README.md"
    paths: Annotated[
        tuple[Glob, ...], Field(description="More pages to check. A pattern with `!` leaves pages out, anywhere.")
    ] = ("*.md",)
