"""Plans and roadmaps as a graph."""

from __future__ import annotations

from typing import Literal

from gitext.plans.catalog import cycle_refusal
from gitext.plans.model import PlanKind, PlanStatus
from gitext.plans.work.board import Blocker, Board
from gitext.project.project import Project
from gitext.value import Value


class Node(Value):
    id: str
    kind: PlanKind
    serial: int
    title: str
    status: PlanStatus | Literal["archived", "unknown"]
    ready: bool
    owner: str | None
    blockers: tuple[Blocker, ...]


class Edge(Value):
    type: str
    """A plan "depends_on" another, and a roadmap "owns" a plan."""
    source: str
    target: str


class Graph(Value):
    nodes: tuple[Node, ...]
    edges: tuple[Edge, ...]


def graph(project: Project) -> Graph:
    """Returns the plans and their links. Archived plans are left out, unless another depends on them.

    It refuses a cycle, which a sync can bring although no save made it.
    """
    board = Board(project)
    catalog = board.catalog
    if cycle := catalog.cycle():
        raise cycle_refusal(cycle)
    edges = []
    for plan in catalog.plans.values():
        if not plan.archived:
            edges += [
                Edge(type="depends_on", source=plan.id, target=needed) for needed in catalog.dependencies(plan.id)
            ]
            if place := catalog.place_of(plan.id):
                edges.append(Edge(type="owns", source=place.roadmap.id, target=plan.id))
    linked = {end for edge in edges for end in (edge.source, edge.target)}
    blockers = board.blockers(list(board.open.values()))
    nodes = [
        Node(
            id=plan.id,
            kind=plan.kind,
            serial=plan.serial,
            title=plan.title,
            status="archived" if plan.archived else plan.status,
            ready=blockers.get(plan.id) == (),
            owner=board.claims[plan.id].owner if plan.id in board.claims else None,
            blockers=blockers.get(plan.id, ()),
        )
        for plan in catalog.plans.values()
        if not plan.archived or plan.id in linked
    ]
    missing = [
        Node(id=plan_id, kind="plan", serial=0, title=plan_id, status="unknown", ready=False, owner=None, blockers=())
        for plan_id in sorted(linked - catalog.plans.keys())
    ]
    return Graph(nodes=(*nodes, *missing), edges=tuple(edges))
