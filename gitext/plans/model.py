"""What a plan or a roadmap holds."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Final, Literal

from gitext.value import Value

if TYPE_CHECKING:
    from pydantic import Field

    from gitext.project.constraints import Glob, Reference, RefName


PlanKind = Literal["plan", "fast-plan", "roadmap", "fast-roadmap"]
PlanStatus = Literal["draft", "locked", "ready", "in-progress", "blocked", "done"]

PLAN: Final = "plan"
FAST_PLAN: Final = "fast-plan"
ROADMAP: Final = "roadmap"
FAST_ROADMAP: Final = "fast-roadmap"
HOUSE: Final = "house"
FREE: Final = "free"
GOAL, STEPS, ORDER, VERIFY, MISTAKES = "Goal", "Steps", "Order", "Verify", "Previous mistakes"
CARD = ("WHAT", "WHY", "RISK", "TOUCH", "DONE")

# The frontmatter that is not part of the scope, so that changing it keeps an approval.
OUTSIDE_SCOPE = ("serial", "status", "priority", "archived", "created", "revision")
MAX_SERIAL = 10**9
MAX_PRIORITY = 1000
MAX_REFERENCES = 20


class Front(Value):
    """The frontmatter. Saving fills in what can be derived."""

    id: Annotated[str | None, Field(pattern=r"^[a-z0-9][a-z0-9-]{0,79}$")] = None
    serial: Annotated[int | None, Field(ge=1, le=MAX_SERIAL)] = None
    name: Annotated[str | None, Field(max_length=200)] = None
    status: PlanStatus | None = None
    priority: Annotated[int, Field(ge=-MAX_PRIORITY, le=MAX_PRIORITY)] = 0
    archived: bool = False
    created: Annotated[str | None, Field(max_length=40)] = None
    author: str | None = None
    source: Annotated[str | None, Field(max_length=120)] = None
    ticket: Annotated[str | None, Field(max_length=500)] = None
    commit: str | None = None
    paths: tuple[Glob, ...] = ()
    depends_on: tuple[str, ...] = ()
    references: Annotated[tuple[Reference, ...], Field(max_length=MAX_REFERENCES)] = ()
    branch: RefName | None = None
    base: RefName | None = None
    roadmap: str | None = None
    slice: Annotated[int | None, Field(ge=0)] = None
    strategy: Literal["free", "spawn-fast", "spawn-deep"] | None = None
    advice: Annotated[str | None, Field(max_length=100)] = None
    approval: Literal["ask", "away"] | None = None
    shape: Literal["house", "free"] | None = None
    """Only `free` is stored. A stored plan without it has the house shape."""
    revision: str | None = None
    """The revision that an edit started from. `show` prints it, and it is never stored."""


class Box(Value):
    """A line with a tick box, numbered as in `2.1 [ ] a failing test`."""

    number: str
    done: bool
    text: str
    section: str
    index: int
    """Its place among the document's lines."""
    parallel: tuple[str, ...] | None = None
    """The paths that it writes, if it is marked to run beside its neighbours."""
    location: str | None = None
    """The plan that a roadmap's slice names."""

    @property
    def parent(self) -> str:
        return self.number.rpartition(".")[0]


class Section(Value):
    """A `##` heading with the range of lines that it spans."""

    name: str
    start: int
    end: int


class Document(Value):
    """The parsed text of a plan or a roadmap."""

    kind: PlanKind
    front: Front
    title: str
    lines: tuple[str, ...]
    """The body, with its boxes and headings in standard form, each on the line that it was written on."""
    first_line: int = 1
    key_lines: dict[str, int] = {}
    emptied: tuple[str, ...] = ()
    """The frontmatter keys that the text gives without a value, such as `paths: []`."""
    sections: tuple[Section, ...]
    boxes: tuple[Box, ...]
    card: tuple[int, ...] = ()

    @property
    def is_roadmap(self) -> bool:
        return self.kind in (ROADMAP, FAST_ROADMAP)

    @property
    def is_fast(self) -> bool:
        return self.kind in (FAST_PLAN, FAST_ROADMAP)

    @property
    def is_free(self) -> bool:
        """Whether it has headings of its own, and is kept as it was written."""
        return self.front.shape == FREE

    @property
    def goal(self) -> str:
        """The Goal section, or the `**Goal:**` line that a free-form plan may have instead."""
        stated = (line.removeprefix("**Goal:**").strip() for line in self.lines if line.startswith("**Goal:**"))
        return self.text_of(GOAL) or next(stated, "")

    @property
    def leaves(self) -> list[Box]:
        """The boxes that have no box below them."""
        parents = {box.parent for box in self.boxes}
        return [box for box in self.boxes if box.number not in parents]

    @property
    def phases(self) -> list[Box]:
        """The top-level steps, or a roadmap's slices."""
        return [box for box in self.boxes if box.number.isdecimal() and box.section in (STEPS, ORDER)]

    @property
    def mistakes(self) -> list[str]:
        """The entries under "Previous mistakes"."""
        return [line for line in self.text_of(MISTAKES).split("\n") if line.strip(" -").lower() not in ("", "(none)")]

    def find_phase(self, number: int | None) -> Box | None:
        """Finds a phase or a slice by its number, which the text may write with zeros in front."""
        return next((box for box in self.phases if int(box.number) == number), None)

    def section(self, name: str) -> Section | None:
        return next((section for section in self.sections if section.name == name), None)

    def text_of(self, name: str) -> str:
        section = self.section(name)
        return "\n".join(self.lines[section.start + 1 : section.end]).strip("\n") if section else ""

    def with_front(self, **changes: object) -> Document:
        return self.replace(front=self.front.replace(**changes))


class Plan(Value):
    """One stored revision of a plan or a roadmap."""

    id: str
    revision: str
    scope: str
    """The blob that reviews and approvals are notes on."""
    document: Document


class Slice(Value):
    """A top-level box under a roadmap's Order, which a plan of its own usually carries out."""

    number: int
    done: bool
    text: str
    parallel: tuple[str, ...] | None
    location: str | None


class Summary(Value):
    """As much of a plan as listing and ranking need."""

    id: str
    revision: str
    scope: str
    kind: PlanKind
    serial: int
    name: str
    title: str
    status: PlanStatus
    archived: bool
    created: str
    author: str
    ticket: str | None
    paths: tuple[str, ...]
    depends_on: tuple[str, ...]
    roadmap: str | None
    slice: int | None
    boxes: int
    open_boxes: int
    slices: tuple[Slice, ...] = ()
    priority: int = 0
    references: tuple[str, ...] = ()
    branch: str | None = None
    base: str | None = None

    def slices_before(self, number: int) -> list[Slice]:
        """Returns the slices that must land first: all before this one, less its parallel group."""
        position = [part.number for part in self.slices].index(number)
        earlier = list(self.slices[:position])
        while self.slices[position].parallel is not None and earlier and earlier[-1].parallel is not None:
            earlier.pop()
        return earlier

    @property
    def is_roadmap(self) -> bool:
        return self.kind in (ROADMAP, FAST_ROADMAP)

    @property
    def is_fast(self) -> bool:
        return self.kind in (FAST_PLAN, FAST_ROADMAP)
