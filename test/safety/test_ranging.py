import math

import pytest

from geese_swarm.safety.ranging import cone, echoes, fan

CENTRE = (0.0, 0.0, 0.0)


@pytest.mark.parametrize("gap", [0.0, math.nan, math.inf, -1.0, 99.0])
def test_a_gap_is_no_echo_even_where_the_nearest_range_is_zero(gap):
    assert echoes(fan(0.0, 1.0, [gap, 0.3, gap]), 0.0, 3.5, CENTRE, 100) == [
        pytest.approx((1, 0.3))
    ]


def test_an_epuck_s_clear_reading_lies_below_its_nearest_range():
    assert echoes(fan(0.0, 0.26, [0.0, 0.035]), 0.044, 1.035, CENTRE, 1) == []


def test_minus_infinity_is_something_at_the_sensor():
    [(bearing, distance)] = echoes([(0.5, -math.inf)], 0.12, 3.5, CENTRE, 1)
    assert bearing == pytest.approx(0.5)
    assert distance < 0.01


@pytest.mark.parametrize("count", [220, 232, 360, 400])
@pytest.mark.parametrize("sense", [1, -1])
def test_angles_come_from_each_scan(count, sense):
    ranges = [0.0] * count
    ranges[count // 4] = 0.2
    [echo] = echoes(fan(0.0, sense * math.tau / count, ranges), 0.0, 8.0, CENTRE, 1)
    assert echo == pytest.approx((sense * math.pi / 2, 0.2))


def test_echoes_are_measured_from_the_robot_s_centre():
    assert echoes([(0.0, 0.3)], 0, 8, (-0.032, 0, 0), 0.27) == [pytest.approx((0, 0.268))]
    assert echoes([(0.0, 0.3)], 0, 8, (0, 0.1, math.pi / 2), 1) == [
        pytest.approx((math.pi / 2, 0.4))
    ]


def test_a_range_covers_its_field_of_view():
    bearings = [bearing for bearing, _ in echoes(cone(0.3, 0.1), 0.02, 0.14, CENTRE, 1)]
    assert (min(bearings), max(bearings)) == pytest.approx((-0.15, 0.15))
