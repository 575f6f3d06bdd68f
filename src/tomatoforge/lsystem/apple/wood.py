"""The L-system of the wood. A step is a year: apices add nodes, and last year's buds may branch."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import cos, radians

import numpy as np

from tomatoforge.lsystem.apple.variety import Tree
from tomatoforge.lsystem.rewriting import Branch, LSystem, Module
from tomatoforge.lsystem.surfaces import Array
from tomatoforge.lsystem.turtle import DOWN, UP, Face, Forward, Pen, Pitch, Roll, Tropism, Turn
from tomatoforge.lsystem.variation import Chance

NODE_M = 0.06  # one node of the model stands for two or three internodes
ORGANS_PER_NODE = 16  # a node's wood has the id node × this, and its spur's organs follow
LEADER, BRANCH, SHOOT = range(3)
_NODES_PER_AXIS = 128
_NODES_PER_YEAR = (11, 5, 5)  # by order
_TIED = 0.11  # how firmly the trellis holds the leader upright
_SHOOT_SHARE = 0.4  # of a branch's buds
_DIVERGENCE = 144  # degrees: 2/5 phyllotaxis
_WHITE = (0.7, 0.7, 0.66)


@dataclass(frozen=True, slots=True)
class Node:
    axis: int  # the id of the node that bears the axis; 0 for the leader
    order: int
    rank: int  # along the axis, from 1
    last_rank: int  # at which the axis stops, or is pruned

    @property
    def id(self) -> int:
        return self.axis * _NODES_PER_AXIS + self.rank


@dataclass(frozen=True, slots=True)
class Apex:
    next: Node


@dataclass(frozen=True, slots=True)
class Internode:
    node: Node
    years: int = 0


@dataclass(frozen=True, slots=True)
class Bud:
    node: Node


@dataclass(frozen=True, slots=True)
class Spur:
    """A rosette of leaves, which may flower and bear fruit."""

    node: Node


class Wood:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.system = LSystem(
            productions={Apex: self._extend, Bud: self._break, Internode: self._thicken},
            interpretations={Internode: self._draw, Bud: self._leaf_out},
        )

    def string(self, years: int) -> list[Module]:
        tree = self.tree
        leader = Apex(Node(0, LEADER, 1, round(tree.height / NODE_M)))
        return self.system.derive([Pitch(tree.lean), Tropism(UP, _TIED), leader], years)

    def _extend(self, apex: Apex, _: float) -> Iterator[Module]:
        node = apex.next
        stop = min(node.rank + _NODES_PER_YEAR[node.order], node.last_rank + 1)
        for rank in range(node.rank, stop):
            new = Node(node.axis, node.order, rank, node.last_rank)
            yield Internode(new)
            if node.order > LEADER or rank * NODE_M >= self.tree.first_branch:
                yield Bud(new)
        if stop <= node.last_rank:
            yield Apex(replace(node, rank=stop))

    def _thicken(self, internode: Internode, _: float) -> tuple[Module]:
        return (Internode(internode.node, internode.years + 1),)

    def _break(self, bud: Bud, _: float) -> Iterator[Module]:
        tree, node = self.tree, bud.node
        yield Spur(node)
        if node.order == SHOOT:
            return
        chance = Chance.of(tree.seed, "bud", node.id)
        around = _DIVERGENCE * node.rank + chance.gauss(0, 25)
        if node.order == LEADER and chance.random() < tree.branches_per_m * NODE_M:
            up = (node.rank * NODE_M - tree.first_branch) / (tree.height - tree.first_branch)
            side = 1 + tree.lopsidedness * cos(radians(around - tree.long_side))
            length = tree.branch_length * (1 - 0.68 * up) * side * chance.about_one(0.25)
            pitch = chance.gauss(58 + 24 * tree.droop - 12 * up, 11)
            bend = Tropism(DOWN, 0.075 * tree.droop * chance.about_one(0.35))
            yield _lateral(node, length, Roll(around), Pitch(pitch), bend)
        elif node.order == BRANCH and node.rank > 1 and chance.random() < _SHOOT_SHARE:
            bend = Tropism(UP if chance.random() > 0.6 * tree.droop else DOWN, 0.15)
            length = 0.08 + 0.28 * chance.random() ** 2
            yield _lateral(node, length, Face(UP), Roll(around), Pitch(chance.uniform(35, 70)), bend)

    def _leaf_out(self, bud: Bud) -> tuple[Module]:
        return (Spur(bud.node),)

    def _draw(self, internode: Internode) -> tuple[Module, ...]:
        tree, node = self.tree, internode.node
        chance = Chance.of(tree.seed, "wood", node.id)
        left = 1 - node.rank / node.last_rank
        colour, crook = tree.bark_colour, 7.0
        if node.order == LEADER:
            graft_union = (1.45, 1.2, 1.3)[node.rank - 1] if node.rank <= 3 else 1
            full, crook = tree.trunk_radius * left**0.75 * graft_union * chance.about_one(0.04), 1.7
            colour = _WHITE if 0.1 < node.rank * NODE_M < tree.whitened_to else colour
        else:
            full = 0.011 * left * node.last_rank * NODE_M
        radius = 0.002 + full * min((internode.years + 1) / 5, 1)
        return (
            Pen(node.id * ORGANS_PER_NODE, colour),
            Turn(chance.gauss(0, crook)),
            Pitch(chance.gauss(0, crook)),
            Forward(NODE_M, radius),
        )


def _lateral(parent: Node, length: float, *commands: Module) -> Branch:
    nodes = min(max(round(length / NODE_M), 2), _NODES_PER_AXIS - 1)
    return Branch((*commands, Apex(Node(parent.id, parent.order + 1, 1, nodes))))


def order_of(organs: Array) -> Array:
    """LEADER, BRANCH or SHOOT, for each organ id."""
    return np.digitize(organs // ORGANS_PER_NODE, (_NODES_PER_AXIS, _NODES_PER_AXIS**2))
