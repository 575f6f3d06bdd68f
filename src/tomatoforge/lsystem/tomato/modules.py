"""The modules of the tomato's L-system string, and their organ ids."""

from dataclasses import dataclass
from enum import Enum, IntEnum, auto

from tomatoforge.lsystem.surfaces import Array


class State(Enum):
    VEGETATIVE = auto()
    REPRODUCTIVE = auto()
    INACTIVE = auto()  # a stopped apex, a leaf or truss that was cut off, a picked fruit


class Slot(IntEnum):
    """The organs of one node. A truss's flowers follow FLOWERS in pairs: flower or fruit, then its stalk."""

    INTERNODE = 0
    PETIOLE = 1
    BLADE = 2
    SHOOT_STALK = 3
    SHOOT_BLADE = 4
    PEDUNCLE = 9
    FLOWERS = 10


_SLOTS, _NODES = 1000, 1000
COTYLEDON_KEY = -1


def slot_of(ids: Array) -> Array:
    return ids % _SLOTS


def node_of(ids: Array) -> Array:
    """A number that the organs of one node share."""
    return ids // _SLOTS


@dataclass(slots=True)
class Part:
    age: float  # days
    stem: int  # 0 is the main stem
    number: int  # of the node, counted from the cotyledons
    order: int  # of the sympodial unit; 0 until the first truss
    state: State

    def id(self, slot: int) -> int:
        """Reads as stem, node and slot, three decimal digits each."""
        return (self.stem * _NODES + self.number) * _SLOTS + slot


@dataclass(slots=True)
class Apex(Part):
    leaves_left: int  # before it turns into a truss


@dataclass(slots=True)
class Metamer(Part):
    """An internode with its leaf and, if reproductive, a truss."""


@dataclass(slots=True)
class Internode(Part):
    length: float  # fully grown, metres
    divergence: float  # degrees


@dataclass(slots=True)
class Cotyledons(Part):
    pass


@dataclass(slots=True)
class Leaf(Part):
    pass


@dataclass(slots=True)
class Flower(Part):
    """Its age counts from opening, so a bud's is negative."""

    place: int  # on the truss, from its base
    size: float  # of its fruit, relative to the plant's usual; 0 if it will not set

    @property
    def organ(self) -> int:
        return self.id(Slot.FLOWERS + 2 * self.place)


@dataclass(slots=True)
class Fruit(Flower):
    pass


@dataclass(slots=True)
class Truss(Part):
    flowers: tuple[Flower, ...]


@dataclass(slots=True)
class StemBase:
    stem: int
    number: int  # of the main stem's node that bears it


@dataclass(slots=True)
class Leaflet:
    """Made by interpretation, and meshed where the turtle leaves it."""

    organ: int
    length: float
    age: float
    curl: float  # 0 flat to 1 rolled
    shade: float  # its leaf's brightness, about 1
    key: int  # with the organ, what its own chance derives from
