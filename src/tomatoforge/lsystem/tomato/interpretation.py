"""Interpretation rules: the shape of each module, as turtle commands."""

from math import pi

from tomatoforge.lsystem.rewriting import Branch, LSystem, Module
from tomatoforge.lsystem.tomato.individual import INTERNODE_DAYS, LEAF_DAYS, Individual, blend, sigmoid
from tomatoforge.lsystem.tomato.leaves import compound_leaf
from tomatoforge.lsystem.tomato.modules import (
    COTYLEDON_KEY,
    Cotyledons,
    Fruit,
    Internode,
    Leaf,
    Leaflet,
    Part,
    Slot,
    State,
    StemBase,
    Truss,
)
from tomatoforge.lsystem.tomato.training import stem_guide
from tomatoforge.lsystem.turtle import DOWN, UP, Face, Forward, Guide, Pen, Pitch, Roll, Tropism, Turn, Vector
from tomatoforge.lsystem.variation import Chance

_OLD_STEM, _SCAR, _DRY = (0.25, 0.25, 0.09), (0.42, 0.36, 0.2), (0.2, 0.13, 0.05)
_FRUIT_DENSITY = 1000.0  # kg/m³
_HALF_SAG_KG = 0.03  # the load at which a truss is half as pliant as it gets
_SHOOT_DELAY_DAYS = 9.0
_WITHERED_DAYS = 14.0  # when a flower that set no fruit falls


class Interpretation:
    def __init__(self, plant: Individual, slack: float) -> None:
        """slack: metres of stem laid down by lowering."""
        self.plant, self.slack = plant, slack
        self.system = LSystem(
            interpretations={
                StemBase: self._stem_base,
                Internode: self._internode,
                Cotyledons: self._cotyledons,
                Leaf: self._leaf,
                Truss: self._truss,
            }
        )

    def _stem_radius(self, part: Part) -> float:
        thickening = 0.22 + 0.78 * sigmoid(0.2 + part.age / 26)
        seedling = min(0.2 + ((part.age + part.number * self.plant.plastochron) / 48) ** 1.7, 1.0)
        return self.plant.stem_radius * thickening * seedling * (1 + min(part.age, 150) / 900)

    def _stem_colour(self, age: float) -> Vector:
        return blend(self.plant.stem_colour, _OLD_STEM, (age - 25) / 130)

    def _stem_base(self, base: StemBase) -> list[Module]:
        fork = self.plant.internode * (0.6 + base.number * (0.335 + 0.035 * base.number))
        return [Guide(stem_guide(self.plant, base.stem, fork, self.slack))]

    def _internode(self, internode: Internode) -> list[Module]:
        length = internode.length * sigmoid(internode.age / INTERNODE_DAYS)
        radius = self._stem_radius(internode)
        near_node = min(0.3 * length, 2.5 * radius)
        return [
            Pen(internode.id(Slot.INTERNODE), self._stem_colour(internode.age)),
            Forward(near_node, radius),
            Forward(length - 2 * near_node, 0.97 * radius),
            Forward(near_node, 1.25 * radius),
            Roll(internode.divergence),
        ]

    def _cotyledons(self, pair: Cotyledons) -> list[Module]:
        grown = sigmoid(0.35 + pair.age / 12)
        blade = Leaflet(pair.id(Slot.BLADE), 0.04 * grown, pair.age, 0.0, 1.1, COTYLEDON_KEY)
        shape = [Pitch(-30 - 50 * grown), Roll(180), Face(UP), Forward(0.01 * grown, 0.0007), blade]
        pen = Pen(pair.id(Slot.PETIOLE), self.plant.stem_colour)
        return [pen, Branch(shape), Roll(180), Branch(shape)]

    def _leaf(self, leaf: Leaf) -> list[Module]:
        plant = self.plant
        chance = Chance.of(plant.seed, "leaf", leaf.id(0))
        angle, radius = chance.gauss(66, 10), self._stem_radius(leaf)
        if leaf.state is State.INACTIVE:
            return self._stub(leaf, Slot.PETIOLE, angle, 0.62 * radius, chance)
        has_shoot, shoot_size = chance.random() < plant.side_shoots, chance.uniform(0.3, 0.62)
        juvenile = min(0.22 + 0.1 * leaf.number, 1.0)
        length = plant.leaf_length * juvenile * chance.about_one(plant.variation)
        ids = (leaf.id(Slot.PETIOLE), leaf.id(Slot.BLADE))
        opening = Pitch(angle * (0.3 + 0.7 * sigmoid(1.15 - juvenile + leaf.age / LEAF_DAYS)))
        modules = [Branch([opening, *compound_leaf(plant, ids, leaf.age, length, 0.6 * radius)])]
        if has_shoot and leaf.age > _SHOOT_DELAY_DAYS:
            ids = (leaf.id(Slot.SHOOT_STALK), leaf.id(Slot.SHOOT_BLADE))
            age = min(leaf.age - _SHOOT_DELAY_DAYS, LEAF_DAYS)
            shoot = compound_leaf(plant, ids, age, length * shoot_size, 0.3 * radius)
            modules.append(Branch([Roll(chance.gauss(0, 35)), Pitch(0.5 * angle), *shoot]))
        return modules

    def _stub(self, part: Part, slot: Slot, angle: float, radius: float, chance: Chance) -> list[Module]:
        organ, colour = part.id(slot), self._stem_colour(part.age)
        length = self._stem_radius(part) + self.plant.stub_length * chance.uniform(0.3, 1.3)
        return [
            Pitch(angle),
            Pen(organ, colour, 1.5 * radius),
            Forward(0.75 * length, radius),
            Pen(organ, blend(_SCAR, _DRY, chance.random())),
            Forward(0.25 * length, 0.95 * radius),
            Forward(0.0002, 0.8 * radius),
            Forward(0.0002, 0.0),
        ]

    def _truss(self, truss: Truss) -> list[Module]:
        plant = self.plant
        chance = Chance.of(plant.seed, "truss", truss.id(0))
        aside, angle = Roll(chance.gauss(180, 40)), chance.gauss(62, 12)
        radius = min(0.001 + 0.04 * plant.diameter, 0.7 * plant.stem_radius) * (
            0.35 + 0.65 * sigmoid(truss.age / 30)
        )
        if truss.state is State.INACTIVE:
            return [aside, *self._stub(truss, Slot.PEDUNCLE, angle, 1.2 * radius, chance)]

        # Picked fruit still count: the stalk has hardened in the shape that they gave it.
        diameters = (plant.fruit_diameter(f.age, f.size) for f in truss.flowers if type(f) is Fruit)
        mass = sum(pi / 6 * d**3 for d in diameters) * plant.elongation * _FRUIT_DENSITY
        sag = mass / (mass + _HALF_SAG_KG)
        grown = sigmoid(0.15 + truss.age / 22)
        stalk = plant.peduncle * chance.uniform(0.7, 1.3) * grown
        colour = blend(plant.stem_colour, plant.leaf_colour, 0.3)
        modules: list[Module] = [
            aside,
            Pitch(angle * (0.5 + 0.5 * grown)),
            Pen(truss.id(Slot.PEDUNCLE), colour, 1.9 * radius),
            Tropism(DOWN, 0.03 + sag * chance.uniform(0.05, 0.24)),
            Forward(stalk / 4, 1.25 * radius),
            *[Forward(stalk / 4, 1.1 * radius)] * 3,
            Roll(chance.gauss(0, 25)),
            Tropism(DOWN, 0.06 + sag * chance.uniform(0.1, 0.28)),
        ]
        stub = [Pen(truss.id(Slot.PEDUNCLE), colour, 0.55 * radius), Forward(0.007, 0.5 * radius)]
        stub += [Pen(truss.id(Slot.PEDUNCLE), _SCAR), Forward(0.002, 0.75 * radius), Forward(0.0003, 0)]
        branches = min(chance.choice(plant.cultivar.trusses.branches), len(truss.flowers))
        for branch in range(branches):
            flowers = truss.flowers[branch::branches]
            rachis: list[Module] = [Turn(75 * (branch - (branches - 1) / 2) / max(branches - 1, 1))]
            for i, flower in enumerate(flowers):
                side = 1 if (i + branch) % 2 else -1
                stretched = sigmoid(0.42 + flower.age / 30)
                step = plant.spacing * chance.about_one(plant.variation) * stretched
                is_gone = flower.state is State.INACTIVE or (not flower.size and flower.age > _WITHERED_DAYS)
                rachis += [
                    Forward(
                        step * (1.8 if branches > 1 and not i else 1),
                        radius * (1 - 0.55 * i / len(flowers)) * (0.6 + 0.4 * stretched),
                    ),
                    Branch(
                        [
                            Roll(side * chance.gauss(65, 22)),
                            Pitch(-chance.gauss(68, 9)),
                            *(stub if is_gone else [flower]),
                        ]
                    ),
                    Turn(side * chance.gauss(20, 6)),
                ]
            modules += [Branch(rachis)] if branch < branches - 1 else rachis
        return modules
