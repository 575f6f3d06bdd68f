"""A parametric L-system. Modules are Python objects, and a rule is chosen by its module's type.

A rule returns the modules that replace its own, or None to leave it. A stochastic rule seeds a generator
from its module's identity, so that a result never depends on the order or the size of the steps.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

Module = Any
Rule = Callable[[Module], Iterable[Module] | None]
Production = Callable[[Module, float], Iterable[Module] | None]


class Branch(tuple[Module, ...]):
    """Modules between [ and ]. A branch that its rules leave empty is dropped."""

    __slots__ = ()


@dataclass(frozen=True)
class LSystem:
    """productions: advance a module by a time step, once per step.
    decompositions: follow each step, and apply to their own results until none matches.
    interpretations: turn a module into turtle commands, also recursively; they never change the string.
    """

    productions: Mapping[type, Production] = field(default_factory=dict)
    decompositions: Mapping[type, Rule] = field(default_factory=dict)
    interpretations: Mapping[type, Rule] = field(default_factory=dict)

    def derive(self, axiom: Iterable[Module], steps: int, dt: float = 1.0) -> list[Module]:
        string = self.decompose(axiom)
        for _ in range(steps):
            string = self.decompose(self.produce(string, dt))
        return string

    def produce(self, string: Iterable[Module], dt: float) -> list[Module]:
        result: list[Module] = []
        for module in string:
            if type(module) is Branch:
                if inner := self.produce(module, dt):
                    result.append(Branch(inner))
                continue
            rule = self.productions.get(type(module))
            successors = rule(module, dt) if rule else None
            result.extend((module,) if successors is None else successors)
        return result

    def decompose(self, string: Iterable[Module]) -> list[Module]:
        return _expand(string, self.decompositions)

    def interpret(self, string: Iterable[Module]) -> list[Module]:
        return _expand(string, self.interpretations)


def _expand(string: Iterable[Module], rules: Mapping[type, Rule]) -> list[Module]:
    result: list[Module] = []
    pending = list(string)[::-1]
    while pending:
        module = pending.pop()
        if type(module) is Branch:
            if inner := _expand(module, rules):
                result.append(Branch(inner))
        elif (rule := rules.get(type(module))) and (successors := rule(module)) is not None:
            pending += list(successors)[::-1]
        else:
            result.append(module)
    return result
