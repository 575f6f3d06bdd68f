"""Hypothesis strategies for legal settings. A range's limits come from the settings themselves."""

import re

import pytest
from hypothesis import strategies as st

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.settings import Range, Settings, validate
from tomatoforge.lsystem.apple import Apple
from tomatoforge.lsystem.tomato import Tomato


def between(low, high):
    """Each limit comes up as often as all that lies between them."""
    return st.sampled_from([low, high, None]).flatmap(
        lambda limit: st.floats(low, high) if limit is None else st.just(limit)
    )


def limits(model, name):
    with pytest.raises(TomatoforgeError) as refusal:
        validate(model, {name: "?"})
    return map(float, re.search(r"from (\S+) to (\S+)$", str(refusal.value)).groups())


def changes(model, **others):
    """Some of the settings of `model`, at any depth. `others` are by name, for those that are no range."""
    fields = {}
    for name, field in model.model_fields.items():
        if isinstance(field.default, Settings):
            fields[name] = changes(type(field.default), **others)
        elif name in others:
            fields[name] = others[name]
        elif field.annotation == Range:
            fields[name] = between(*limits(model, name))
    return st.fixed_dictionaries({}, optional=fields)


TOMATOES = changes(
    Tomato,
    variation=between(0, 0.1),
    count=st.integers(1, 4),
    leaves_before_truss=st.integers(5, 20),
    leaves_between_trusses=st.integers(1, 6),
    trusses=st.none() | st.integers(1, 100),
    branches=st.integers(1, 4),
    colour=st.sampled_from(["red", "pink", "orange", "yellow", "dark"]),
    lower_at_m=between(1, 100),
).map(Tomato.model_validate)
APPLES = changes(
    Apple, age_years=st.integers(2, 30), trunk_m=between(0.001, 5), whitened_share=between(0, 1)
).map(Apple.model_validate)
SEEDS = st.integers(-(2**63), 2**63)
