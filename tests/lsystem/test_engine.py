from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tomatoforge.lsystem.rewriting import Branch, LSystem
from tomatoforge.lsystem.turtle import (
    DOWN,
    UP,
    Face,
    Forward,
    Guide,
    Pitch,
    Position,
    Roll,
    Tropism,
    Turn,
    draw,
    locate,
)
from tomatoforge.lsystem.variation import Chance, uniforms


@dataclass
class A:
    value: float = 0


@dataclass
class B:
    pass


def end_of(*commands):
    drawn = draw(LSystem(), [*commands, Position()]).placed(Position)
    return drawn.positions[0], drawn.frames[0]


def test_productions_apply_in_parallel():
    algae = LSystem(productions={A: lambda a, dt: [A(), B()], B: lambda b, dt: [A()]})
    assert [len(algae.derive([A()], steps)) for steps in range(8)] == [1, 2, 3, 5, 8, 13, 21, 34]


def test_decomposition_runs_to_the_end_within_one_step():
    system = LSystem(
        productions={A: lambda a, dt: [A(a.value + dt)]},
        decompositions={A: lambda a: [Branch([B()]), A(a.value - 1)] if a.value >= 1 else None},
    )
    assert system.derive([A()], 1, 3.5) == system.derive([A()], 7, 0.5) == [*[Branch([B()])] * 3, A(0.5)]


def test_an_emptied_branch_is_dropped():
    assert LSystem(productions={B: lambda b, dt: []}).derive([A(), Branch([B()])], 1) == [A()]


def test_interpretation_draws_a_koch_curve_and_leaves_the_string():
    def koch(a):
        if not a.value:
            return [Forward(1, 0.1)]
        part = A(a.value - 1)
        return [part, Turn(60), part, Turn(-120), part, Turn(60), part]

    string = [A(3)]
    points = draw(LSystem(interpretations={A: koch}), string).paths().points
    assert len(points) == 4**3 + 1
    assert points[-1] == pytest.approx((0, 0, 27), abs=1e-5)
    assert string == [A(3)]


def test_the_frame_and_signs_are_lpys():
    assert end_of(Forward(1, 0), Turn(60), Forward(0.5, 0))[0] == pytest.approx((0, -0.433, 1.25), abs=1e-3)
    assert end_of(Pitch(90), Forward(1, 0))[0] == pytest.approx((-1, 0, 0))
    assert end_of(Roll(90))[1][1] == pytest.approx((1, 0, 0))


def test_tropism_closes_a_share_of_the_angle_at_each_segment():
    heading = end_of(Turn(90), Tropism(DOWN, 0.5), Forward(1, 0), Forward(1, 0))[1][0]
    assert np.degrees(np.arccos(-heading[2])) == pytest.approx(22.5, abs=1e-3)


def test_facing_the_light_levels_the_left_vector():
    _, (_, left, up) = end_of(Turn(70), Roll(130), Face(UP))
    assert left[2] == pytest.approx(0, abs=1e-6) and up[2] > 0.9


def test_a_guide_steers_its_own_axis_only():
    string = [Guide(lambda s: (1.0, 0.0, 0.0)), Forward(2, 0), Branch([Turn(180), Forward(1, 0), Position()])]
    assert locate(LSystem(), [*string, Position()]) == pytest.approx(np.array([(1, 0, 0), (2, 0, 0)]))


def test_a_query_skips_branches_that_hold_none():
    def fail(module):
        raise AssertionError

    string = [Forward(10, 0), Branch([B()]), Position()]
    assert locate(LSystem(interpretations={B: fail}), string).tolist() == [[0, 0, 10]]


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(st.tuples(st.sampled_from([Turn, Pitch, Roll]), st.floats(-360, 360)), max_size=20))
def test_the_frame_stays_right_handed(turns):
    commands = [module for kind, angle in turns for module in (kind(angle), Forward(1, 0))]
    frame = end_of(Tropism(DOWN, 0.3), *commands)[1]
    assert frame @ frame.T == pytest.approx(np.eye(3), abs=1e-5)
    assert np.linalg.det(frame) == pytest.approx(1, abs=1e-5)


def test_chance_belongs_to_the_organ():
    ids = np.arange(5000)
    draws = uniforms(1, "a", ids, 3)
    assert np.array_equal(uniforms(1, "a", ids[[70, 5]], 3), draws[:, [70, 5]])
    assert draws.mean() == pytest.approx(0.5, abs=0.01)
    assert np.corrcoef(draws) == pytest.approx(np.eye(3), abs=0.05)
    sizes = [Chance.of(0, organ).about_one(0.1) for organ in range(2000)]
    assert (np.mean(sizes), np.std(sizes)) == pytest.approx((1, 0.1), abs=0.007)
