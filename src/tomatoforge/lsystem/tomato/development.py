"""Production and decomposition rules: how a tomato plant's string changes with time."""

from dataclasses import replace
from math import ceil

from tomatoforge.lsystem.rewriting import Branch, LSystem, Module
from tomatoforge.lsystem.tomato.individual import BUD_DAYS, COTYLEDON_DAYS, FLOWER_DAYS, Individual
from tomatoforge.lsystem.tomato.modules import (
    Apex,
    Cotyledons,
    Flower,
    Fruit,
    Internode,
    Leaf,
    Metamer,
    Part,
    State,
    StemBase,
    Truss,
)
from tomatoforge.lsystem.turtle import Position
from tomatoforge.lsystem.variation import Chance

DIVERGENCE = 137.5  # degrees
_DIVERGENCE_DEVIATION = 14.0
_COTYLEDON_LIFE_DAYS = 40.0
_SIDE_STEM_DELAY_DAYS = 3.0


class Development:
    def __init__(self, plant: Individual) -> None:
        self.plant = plant
        ageing = dict.fromkeys((Apex, Internode, Cotyledons, Leaf, Flower, Fruit), self._age)
        self.system = LSystem(
            productions={**ageing, Truss: self._age_truss},
            decompositions={
                Apex: self._apex,
                Metamer: self._metamer,
                Cotyledons: self._cotyledons,
                Leaf: self._leaf,
                Truss: self._truss,
                Flower: self._flower,
                Fruit: self._fruit,
            },
        )

    def string(self, days: float, longest_step: float = 60.0) -> list[Module]:
        """The plant at an age. Decomposition catches up on whatever a step passed, so steps can be long."""
        plant, start = self.plant, (0, 0, 0, State.VEGETATIVE)
        axiom = [
            StemBase(0, 0),
            Internode(3.0, *start, min(0.045, plant.internode), plant.azimuth),
            Branch([Cotyledons(0.0, *start)]),
            Apex(-COTYLEDON_DAYS, 0, 1, 0, State.VEGETATIVE, plant.leaves_before_truss),
            Position(),
        ]
        steps = max(ceil(days / longest_step), 1)
        return self.system.derive(axiom, steps, days / steps)

    def _age(self, part: Part, dt: float) -> list[Module] | None:
        return [replace(part, age=part.age + dt)]

    def _age_truss(self, truss: Truss, dt: float) -> list[Module]:
        flowers = tuple(self.system.produce(truss.flowers, dt))
        return [replace(truss, age=truss.age + dt, flowers=flowers)]

    def _apex(self, apex: Apex) -> list[Module] | None:
        if apex.age < 0 or apex.state is State.INACTIVE:
            return None
        stem = self.plant.cultivar.stem
        metamer = Metamer(apex.age, apex.stem, apex.number, apex.order, apex.state)
        order, left, state = apex.order, apex.leaves_left - 1, State.VEGETATIVE
        if apex.state is State.REPRODUCTIVE:
            # The apex ends in the truss; the bud below it carries on, and lifts its own leaf above it.
            order, left = order + 1, stem.leaves_between_trusses - 1
        if order == stem.trusses:
            state = State.INACTIVE
        elif left <= 0:
            state = State.REPRODUCTIVE
        return [
            metamer,
            Apex(apex.age - self.plant.plastochron, apex.stem, apex.number + 1, order, state, left),
        ]

    def _metamer(self, metamer: Metamer) -> list[Module]:
        plant = self.plant
        place = (metamer.age, metamer.stem, metamer.number, metamer.order)
        chance = Chance.of(plant.seed, "metamer", metamer.id(0))
        juvenile = min(0.3 + 0.07 * metamer.number, 1.0)
        length = plant.internode * juvenile * chance.about_one(plant.variation)
        divergence = plant.handedness * chance.gauss(DIVERGENCE, _DIVERGENCE_DEVIATION)
        leaf = Branch([Leaf(*place, State.VEGETATIVE)])
        if metamer.state is State.REPRODUCTIVE:
            below = chance.uniform(0.4, 0.7)
            return [
                Internode(*place, State.REPRODUCTIVE, length * below, divergence),
                Branch([Truss(*place, State.REPRODUCTIVE, self._buds(metamer, chance))]),
                Internode(*place, State.VEGETATIVE, length * (1 - below), 0.0),
                leaf,
            ]
        modules = [Internode(*place, State.VEGETATIVE, length, divergence), leaf]
        stem = plant.leaves_before_truss - metamer.number + 1
        if metamer.stem == 0 and metamer.order == 0 and stem < plant.stems:
            apex = Apex(metamer.age - _SIDE_STEM_DELAY_DAYS, stem, metamer.number + 1, 0, State.VEGETATIVE, 3)
            modules.append(Branch([StemBase(stem, metamer.number), apex, Position()]))
        return modules

    def _buds(self, metamer: Metamer, chance: Chance) -> tuple[Flower, ...]:
        plant = self.plant
        count = max(round(plant.flowers * chance.about_one(plant.variation)), 1)
        vigour = chance.about_one(plant.variation / 2)
        buds = []
        for place in range(count):
            delay = plant.flower_interval * (place + chance.uniform(0, 0.9) if place else 0)
            size = vigour * (1.09 - 0.21 * place / count) * chance.about_one(plant.variation)
            if chance.random() > plant.fruit_set and (place or metamer.order):
                size = 0.0
            age = metamer.age - BUD_DAYS - delay
            buds.append(
                Flower(age, metamer.stem, metamer.number, metamer.order, State.REPRODUCTIVE, place, size)
            )
        return tuple(buds)

    def _cotyledons(self, cotyledons: Cotyledons) -> list[Module] | None:
        return [] if cotyledons.age > _COTYLEDON_LIFE_DAYS else None

    def _leaf(self, leaf: Leaf) -> list[Module] | None:
        if leaf.state is State.INACTIVE or self.plant.is_bush or leaf.age <= self.plant.leaf_life:
            return None
        return [replace(leaf, state=State.INACTIVE)]

    def _truss(self, truss: Truss) -> list[Module] | None:
        if truss.state is State.INACTIVE:
            return None
        plant = self.plant
        since_last_ready = truss.flowers[-1].age - plant.picking_age
        # Whole trusses are cut sooner after their last fruit colours, or the first would spoil.
        wait = (plant.green_days + plant.ripening_days - plant.picking_age) / 2
        if not plant.is_bush and since_last_ready > (wait if plant.picks_trusses else plant.spent_truss_days):
            return [replace(truss, state=State.INACTIVE, flowers=())]
        flowers = tuple(self.system.decompose(truss.flowers))
        return None if flowers == truss.flowers else [replace(truss, flowers=flowers)]

    def _flower(self, flower: Flower) -> list[Module] | None:
        if flower.age < FLOWER_DAYS or not flower.size:
            return None
        return [
            Fruit(
                flower.age, flower.stem, flower.number, flower.order, flower.state, flower.place, flower.size
            )
        ]

    def _fruit(self, fruit: Fruit) -> list[Module] | None:
        plant = self.plant
        if (
            fruit.state is State.INACTIVE
            or plant.is_bush
            or plant.picks_trusses
            or fruit.age <= plant.picking_age
        ):
            return None
        return [replace(fruit, state=State.INACTIVE)]
