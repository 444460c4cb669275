"""Plans and roadmaps as a graph."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from typing import Literal

from gitext.plans.backlogs import Backlogs, cycle_refusal
from gitext.plans.model import PlanKind, PlanStatus, Summary
from gitext.plans.work.board import Blocker, Board
from gitext.plans.work.joint_board import JointBoard, aim_blockers
from gitext.project import siblings
from gitext.project.siblings import Member, SiblingMissing
from gitext.value import Value


class Node(Value):
    id: str
    """A sibling's plan has `NAME:ID`."""
    kind: PlanKind
    serial: int
    title: str
    status: PlanStatus | Literal["archived", "unknown"]
    ready: bool = False
    owner: str | None = None
    blockers: tuple[Blocker, ...] = ()


class Edge(Value):
    type: str
    """A plan "depends_on" another, and a roadmap "owns" a plan."""
    source: str
    target: str


class Graph(Value):
    nodes: tuple[Node, ...]
    edges: tuple[Edge, ...]

    def narrow(self, *, ready: bool, blocked: bool) -> Graph:
        """Keeps the plans that are ready, those that are held up, or both, and the edges among them."""
        nodes = tuple(node for node in self.nodes if (ready and node.ready) or (blocked and node.blockers))
        kept = {node.id for node in nodes}
        return Graph(nodes=nodes, edges=tuple(edge for edge in self.edges if {edge.source, edge.target} <= kept))


def graph(members: Sequence[Member]) -> Graph:
    """Returns the members' plans and their links. Archived plans are left out, unless another depends on them.

    It refuses a cycle, which a sync can bring although no save made it.
    """
    joint = JointBoard(members)
    cycle = joint.backlogs.cycle()
    covered = {member.name for member in members}
    if any(siblings.split_name(label)[0] in covered for label in cycle):
        raise cycle_refusal(cycle)
    edges = [edge for member, board in joint.boards.items() for edge in _list_edges(joint.backlogs, member, board)]
    linked = {end for edge in edges for end in (edge.source, edge.target)}
    nodes = [node for member, board in joint.boards.items() for node in _list_nodes(member, board, linked)]
    outside = sorted(linked.difference(node.id for node in nodes))
    return Graph(nodes=(*nodes, *(_describe_outsider(joint.backlogs, label) for label in outside)), edges=tuple(edges))


def _list_edges(backlogs: Backlogs, member: Member, board: Board) -> list[Edge]:
    edges = []
    for plan in board.catalog.plans.values():
        if not plan.archived:
            own = member.qualify(plan.id)
            edges += [
                Edge(type="depends_on", source=own, target=backlogs.label(member, needed))
                for needed in board.catalog.dependencies(plan.id)
            ]
            if place := board.catalog.place_of(plan.id):
                edges.append(Edge(type="owns", source=member.qualify(place.roadmap.id), target=own))
    return edges


def _list_nodes(member: Member, board: Board, linked: set[str]) -> list[Node]:
    blockers = board.blockers(list(board.open.values()))
    return [
        _build_node(
            member.qualify(plan.id),
            plan,
            ready=blockers.get(plan.id) == (),
            owner=board.claims[plan.id].owner if plan.id in board.claims else None,
            blockers=aim_blockers(member, blockers.get(plan.id, ())) if member.name else blockers.get(plan.id, ()),
        )
        for plan in board.catalog.plans.values()
        if not plan.archived or member.qualify(plan.id) in linked
    ]


def _build_node(
    label: str, plan: Summary, *, ready: bool = False, owner: str | None = None, blockers: tuple[Blocker, ...] = ()
) -> Node:
    return Node(
        id=label,
        kind=plan.kind,
        serial=plan.serial,
        title=plan.title,
        status="archived" if plan.archived else plan.status,
        ready=ready,
        owner=owner,
        blockers=blockers,
    )


def _describe_outsider(backlogs: Backlogs, label: str) -> Node:
    """Describes a plan that is depended on, and is in a repository that the graph does not cover, or nowhere."""
    route, plan_id = siblings.split_name(label)
    with contextlib.suppress(SiblingMissing):
        member = backlogs.home
        for name in route.split("/") if route else ():
            member = backlogs.follow(member, name)
        if plan := backlogs.catalog_of(member).plans.get(plan_id):
            return _build_node(label, plan)
    return Node(id=label, kind="plan", serial=0, title=label, status="unknown")
