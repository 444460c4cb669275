"""Describes the files of a repository, what they define, and the map that is made of them."""

from __future__ import annotations

from gitext.value import Value


class SourceFile(Value):
    """A file. Its content is in `blob`, or on disk if it is `edited`; with neither, only its name is known."""

    path: str
    blob: str | None = None
    edited: bool = False
    is_aside: bool = False
    """Vendored, generated or binary: counted, and named only if there is room to spare."""


class Definition(Value):
    name: str
    signature: str
    line: int
    public: bool
    owner: int | None = None
    """The place, among the file's definitions, of the class or the like that holds this one."""

    def pack(self) -> str:
        owner = "" if self.owner is None else self.owner
        return f"{self.name}\t{self.signature}\t{self.line}\t{self.public:d}\t{owner}"

    @classmethod
    def unpack(cls, row: str) -> Definition:
        name, signature, line, public, owner = row.split("\t")
        place = int(owner) if owner else None
        return cls(name=name, signature=signature, line=int(line), public=public == "1", owner=place)


class FileOutline(Value):
    """What one blob defines. A large repository has too many definitions to unpack on each run, so these are text."""

    names: str = ""
    """The public names at the top level, between spaces."""
    imports: str = ""
    """The words by which it refers to other files, between spaces."""
    table: str = ""
    """A line for each definition."""
    is_aside: bool = False

    @classmethod
    def summarize(cls, definitions: list[Definition], imports: set[str]) -> FileOutline:
        names = {found.name for found in definitions if found.public and found.owner is None}
        rows = (found.pack() for found in definitions)
        return cls(names=" ".join(sorted(names)), imports=" ".join(sorted(imports)), table="\n".join(rows))

    def definitions(self) -> list[Definition]:
        return [Definition.unpack(row) for row in self.table.split("\n") if row]


class MappedFolder(Value):
    path: str
    files: int


class MappedDefinition(Value):
    name: str
    signature: str
    line: int
    within: str | None


class MappedFile(Value):
    path: str
    definitions: list[MappedDefinition]


class Map(Value):
    """A finished map. `folders` and `files` hold, as data, what `text` shows."""

    text: str
    total_files: int
    unparsed: int
    truncated: bool
    folders: list[MappedFolder]
    files: list[MappedFile]
