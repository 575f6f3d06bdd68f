"""A 3D turtle with L-Py's frame and signs: it starts at the origin, heading +Z, left -Y and up +X.

Lengths are metres and angles degrees. Vectors are tuples, which are far quicker than arrays at this size.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from math import atan2, cos, radians, sin, sqrt

import numpy as np
from numpy.typing import NDArray

from tomatoforge.lsystem.rewriting import Branch, LSystem, Module
from tomatoforge.lsystem.tubes import Paths

Vector = tuple[float, float, float]
UP: Vector = (0.0, 0.0, 1.0)
DOWN: Vector = (0.0, 0.0, -1.0)


class Command:
    """A module that moves the turtle. Any other module is recorded where the turtle meets it."""

    __slots__ = ()

    def apply(self, turtle: "Turtle") -> None:
        raise NotImplementedError


@dataclass(slots=True)
class Forward(Command):
    """Draw a segment that ends with `radius`, after turning to the guide or bending under the tropism."""

    length: float
    radius: float

    def apply(self, turtle: "Turtle") -> None:
        if not turtle.path:
            turtle.mark(self.radius if turtle.radius is None else turtle.radius)
        if turtle.guide:
            turtle.bend(turtle.guide(turtle.travelled + self.length / 2), 1.0)
        elif turtle.elasticity:
            turtle.bend(turtle.tropism, turtle.elasticity)
        (x, y, z), (hx, hy, hz), length = turtle.position, turtle.heading, self.length
        turtle.position = (x + hx * length, y + hy * length, z + hz * length)
        turtle.travelled += length
        turtle.mark(self.radius)


@dataclass(slots=True)
class Turn(Command):
    """L-Py's +: about the up vector, towards the left."""

    angle: float

    def apply(self, turtle: "Turtle") -> None:
        turtle.heading, turtle.left = _rotate(turtle.heading, turtle.left, radians(self.angle))


@dataclass(slots=True)
class Pitch(Command):
    """L-Py's &: about the left vector, downwards."""

    angle: float

    def apply(self, turtle: "Turtle") -> None:
        turtle.up, turtle.heading = _rotate(turtle.up, turtle.heading, radians(self.angle))


@dataclass(slots=True)
class Roll(Command):
    """L-Py's /: about the heading."""

    angle: float

    def apply(self, turtle: "Turtle") -> None:
        turtle.left, turtle.up = _rotate(turtle.left, turtle.up, radians(self.angle))


@dataclass(slots=True)
class Face(Command):
    """Roll by `share` of the angle that would turn the up vector towards `light`."""

    light: Vector
    share: float = 1.0

    def apply(self, turtle: "Turtle") -> None:
        angle = atan2(-_dot(turtle.left, self.light), _dot(turtle.up, self.light))
        turtle.left, turtle.up = _rotate(turtle.left, turtle.up, self.share * angle)


@dataclass(slots=True)
class Tropism(Command):
    """Before each segment, bend by `elasticity` times the angle between the heading and `towards`."""

    towards: Vector
    elasticity: float

    def apply(self, turtle: "Turtle") -> None:
        turtle.tropism, turtle.elasticity = self.towards, self.elasticity


@dataclass(slots=True)
class Guide(Command):
    """Take the heading from a function of the distance from the plant's base. Branches go free."""

    heading: Callable[[float], Vector]

    def apply(self, turtle: "Turtle") -> None:
        turtle.guide = self.heading


@dataclass(slots=True)
class Pen(Command):
    """Draw as the organ with this id, in this colour. `radius` is where a new path's radius starts."""

    organ: int
    colour: Vector
    radius: float | None = None

    def apply(self, turtle: "Turtle") -> None:
        turtle.organ, turtle.colour, turtle.radius = self.organ, self.colour, self.radius


@dataclass(slots=True)
class Position:
    """L-Py's ?P: `locate` reports where the turtle meets it."""


@dataclass(frozen=True)
class Placed:
    """The modules of one type, with the turtle's state at each."""

    modules: list[Module]
    positions: NDArray[np.float32]  # (n, 3)
    frames: NDArray[np.float32]  # (n, 3, 3) rows: heading, left, up


@dataclass
class Drawing:
    _paths: list[list[tuple[float, ...]]] = field(default_factory=list)
    _placed: dict[type, list[tuple[Module, tuple[Vector, ...]]]] = field(
        default_factory=lambda: defaultdict(list)
    )

    def paths(self) -> Paths:
        """One path for each branch that drew something, parents first. Its organs are the pens' ids."""
        rows = np.array([mark for path in self._paths for mark in path]).reshape(-1, 8)
        values = rows[:, :7].astype(np.float32)
        counts = np.array([len(path) for path in self._paths], np.intp)
        return Paths(values[:, :3], values[:, 3], values[:, 4:], rows[:, 7].astype(np.int64), counts)

    def placed(self, kind: type) -> Placed:
        found = self._placed[kind]
        states = np.array([state for _, state in found], np.float32).reshape(-1, 4, 3)
        return Placed([module for module, _ in found], states[:, 0], states[:, 1:])


@dataclass(slots=True)
class Turtle:
    drawing: Drawing
    position: Vector = (0.0, 0.0, 0.0)
    heading: Vector = UP
    left: Vector = (0.0, -1.0, 0.0)
    up: Vector = (1.0, 0.0, 0.0)
    travelled: float = 0.0
    tropism: Vector = UP
    elasticity: float = 0.0
    organ: int = 0
    colour: Vector = (0.5, 0.5, 0.5)
    radius: float | None = None
    guide: Callable[[float], Vector] | None = None
    path: list[tuple[float, ...]] = field(default_factory=list)

    def walk(self, modules: Iterable[Module]) -> None:
        for module in modules:
            if isinstance(module, Command):
                module.apply(self)
            elif type(module) is Branch:
                self._fork().walk(module)
            else:
                state = (self.position, self.heading, self.left, self.up)
                self.drawing._placed[type(module)].append((module, state))

    def _fork(self) -> "Turtle":
        frame = (self.position, self.heading, self.left, self.up)
        return Turtle(
            self.drawing, *frame, self.travelled, self.tropism, self.elasticity, self.organ, self.colour
        )

    def mark(self, radius: float) -> None:
        if not self.path:
            self.drawing._paths.append(self.path)
        self.path.append((*self.position, radius, *self.colour, self.organ))

    def bend(self, towards: Vector, share: float) -> None:
        """Turn the frame about heading × towards."""
        sideways, upwards = _dot(towards, self.left), _dot(towards, self.up)
        across = sqrt(sideways * sideways + upwards * upwards)
        angle = share * atan2(across, _dot(towards, self.heading))
        c, s = (sideways / across, upwards / across) if across > 1e-12 else (1.0, 0.0)
        inward, axis = _mix(self.left, self.up, c, s)
        self.heading, inward = _rotate(self.heading, inward, angle)
        self.left, self.up = _mix(inward, axis, c, -s)


def draw(system: LSystem, string: Iterable[Module]) -> Drawing:
    turtle = Turtle(Drawing())
    turtle.walk(system.interpret(string))
    return turtle.drawing


def locate(system: LSystem, string: Sequence[Module]) -> NDArray[np.float32]:
    """(n, 3) for the string's `Position` modules, in order. Branches without one are not walked."""
    return draw(system, _leading_to_queries(string)).placed(Position).positions


def _leading_to_queries(string: Sequence[Module]) -> list[Module]:
    kept, last_query = [], 0
    for module in string:
        if type(module) is not Branch:
            kept.append(module)
            last_query = len(kept) if type(module) is Position else last_query
        elif inner := _leading_to_queries(module):
            kept.append(Branch(inner))
            last_query = len(kept)
    return kept[:last_query]


def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def _rotate(a: Vector, b: Vector, angle: float) -> tuple[Vector, Vector]:
    """Turn `a` towards `b`, and `b` along with it."""
    return _mix(a, b, cos(angle), sin(angle))


def _mix(a: Vector, b: Vector, c: float, s: float) -> tuple[Vector, Vector]:
    (ax, ay, az), (bx, by, bz) = a, b
    return (
        (c * ax + s * bx, c * ay + s * by, c * az + s * bz),
        (c * bx - s * ax, c * by - s * ay, c * bz - s * az),
    )
