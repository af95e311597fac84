"""What robots sense and do in a mission, and how it is scored."""

import numpy as np
import pytest
from support import ROOT
from ticks import assert_a_ros_swarm_ticks_as_a_batch, assert_each_tick_is_the_batch_s

from geese_swarm.config import load_config
from geese_swarm.core.streams import Use, episodes
from geese_swarm.sim import linker
from geese_swarm.sim.rehearsal import rehearse
from geese_swarm.sim.swarm import Intent

NAMES = "aggregation", "shelter", "coverage", "cleaning"
EVERYTHING = {
    "agents": 18,
    "ticks": 200,
    "obstacles": [{"box": [-2, 0.9, 0, 1.1]}],
    "zones": [
        {"name": "bin", "box": [1, 1, 3, 3], "known": True, "takes": "litter"},
        {"name": "light", "circle": [-2, -2, 0.9], "path": [[2, -2]], "speed": 0.05},
        {"name": "pit", "circle": [0, 0, 0.6], "anywhere": True},
    ],
    "items": [{"name": "litter", "count": 40}, {"name": "brick", "count": 9, "zone": "pit"}],
    "score": [
        {"term": "items", "zone": "bin", "weight": 100},
        {"term": "robot_ticks", "zone": "light"},
        {"term": "robots", "zone": "pit", "weight": -5},
        {"term": "coverage", "outside": "pit", "weight": -10},
    ],
}
BUSY = """
in randwalk to_litter approach avoid if has_litter do 0.5 to_bin 0.3 !flag;
in randwalk if near_3 do 0.2 avoid; in randwalk if near_1 !flag do 0.1 approach;
in randwalk if knows_light do 0.05 to_light; in randwalk if has_brick do 0.1 drop;
in randwalk if on_pit do 0.1 from_pit; in randwalk if sees_litter do 0.5 to_litter 0.01 stop;
in to_bin if !has_litter do 1 randwalk;
in to_litter to_light approach avoid drop from_pit stop do 0.1 randwalk 0.02 flag;
"""


def mission(**world):
    world = {"agents": 1, "obstacles": [], "items": [], "zones": []} | world
    return load_config("missions/cleaning", {f"task.{k}": v for k, v in world.items()}).make_task()


def hand_coded(name):
    return (ROOT / "config" / "programs" / "missions" / f"{name}.txt").read_text()


def at(*places):
    return np.array([(x, y, 0.0) for x, y in places])


def visit(arena, *places, state="randwalk"):
    """One tick, with the robots put in these places. Returns what they sensed."""
    percepts = arena.sense(at(*places))
    arena.hear(at(*places), [Intent(0, 0, 0, arena.task.states.index(state))] * len(places))
    return percepts


def readings(task, percept, *names):
    return [percept.facts[task.row_of(name)] for name in names]


def drawn(arena, kind):
    return [disc[1:3] for disc in arena.scenery(arena.start) if disc.kind == kind]


@pytest.mark.parametrize(
    "flaws", [{}, {"delay": 0.3, "max_acceleration": 1, "pose_noise": 0.01, "failed": 2}]
)
def test_each_tick_of_a_rehearsal_is_a_tick_of_the_batch(flaws):
    task = mission(**EVERYTHING | flaws)
    team = [task.compile(BUSY), task.compile(hand_coded("cleaning"))]
    moments = list(rehearse(task, team, 7))
    poses = [moments[0].arena.start, *(moment.poses for moment in moments)]
    episode = assert_each_tick_is_the_batch_s(task, team, 7, poses)
    for name in "delivered", "held", "ticks_on":
        batch, live = (getattr(each.arena, name) for each in (episode, moments[0].arena.world))
        assert np.array_equal(batch[..., : task.agents], live[..., : task.agents])
    assert len({intent.state for moment in moments for intent in moment.intents}) >= 7
    assert moments[-1].arena.score(poses[-1]) > 500


@pytest.mark.ros
def test_each_tick_of_a_ros_swarm_is_a_tick_of_the_batch(computer):
    world = EVERYTHING | {"agents": 6, "score": [{"term": "items", "zone": "bin"}]}
    settings = {f"task.{name}": value for name, value in world.items()}
    score, episode = assert_a_ros_swarm_ticks_as_a_batch(
        computer, "missions/cleaning", settings, BUSY
    )
    assert score == episode.arena.delivered.sum() > 0


@pytest.mark.parametrize("name", NAMES)
def test_each_hand_coded_program_is_far_better_than_wandering(name):
    task = load_config(f"missions/{name}").make_task()
    codes = [task.compile(hand_coded(name)), task.compile("in randwalk do 1 randwalk;")]
    ours, blind = task.play_each(codes, episodes(Use.VALIDATION, 1, 16)).score.mean(axis=1)
    assert (blind / ours if task.minimised else ours / blind) > 1.3


def test_a_robot_is_told_of_a_hidden_zone_only_while_it_is_on_it():
    score = [{"term": "robot_ticks", "zone": "spot"}]
    here, there = (
        mission(zones=[{"name": "spot", "circle": [x, 1, 0.5]}], score=score) for x in (2, -2)
    )
    (off,), (on,) = visit(arena := here.arena(0), (0, 0)), visit(arena, (2.2, 1))
    assert not any(off.facts) and readings(here, on, "on_zone", "zone_x", "zone_y") == [1, 2, 1]
    # Its own copy of the mission has the zone elsewhere, and that changes nothing.
    code = there.compile("in randwalk do 1 to_spot;")
    memory = there.blank_memory()
    assert there.decide(code, memory, off, 5).reach > 1e6
    there.decide(code, memory, on, 5)
    dx, dy, reach, *_ = there.decide(code, memory, off, 5)
    assert (dx * reach, dy * reach) == pytest.approx((2, 1))
    gone = off._replace(pose=off.pose._replace(x=2, y=1))
    assert there.decide(code, memory, gone, 5).reach > 1e6  # it forgets a zone that has moved on


def test_walls_hide_items_and_neighbours():
    shelf = {"name": "shelf", "box": [0.39, -0.01, 0.41, 0.01]}
    task = mission(
        agents=3,
        obstacles=[{"box": [-0.02, -1, 0.02, 1]}],
        zones=[shelf],
        items=[{"name": "can", "count": 1, "zone": "shelf"}],
        score=[{"term": "items", "zone": "shelf"}],
    )
    behind, beside, far = visit(task.arena(0), (-0.3, 0), (0.3, 0.5), (0.3, 1.3))
    assert [readings(task, each, "near") for each in (behind, beside, far)] == [[0], [1], [1]]
    seen = [readings(task, each, "item_seen", "item_x", "item_y") for each in (behind, far, beside)]
    assert seen == [[0, 0, 0], [0, 0, 0], pytest.approx([1, 0.4, 0], abs=0.011)]


def test_an_item_is_carried_dropped_and_taken_for_good():
    task = mission(
        zones=[
            {"name": "bin", "circle": [2, 2, 0.5], "takes": "can"},
            {"name": "store", "box": [-2, -2, -1, -1]},
        ],
        items=[{"name": "can", "count": 1}],
        score=[{"term": "items", "zone": "store"}, {"term": "items", "zone": "bin", "weight": 10}],
    )
    arena = task.arena(3)
    (can,) = drawn(arena, "can")
    for place, state, score, lying in [
        (can, "drop", 0, 1),  # its hands stay empty
        (can, "randwalk", 0, 0),
        ((-1.5, -1.5), "randwalk", 0, 0),  # a load counts nowhere
        ((-1.5, -1.5), "drop", 1, 1),
        ((-1.45, -1.5), "stop", 0, 0),
        ((2, 2), "randwalk", 10, 0),
        ((2, 2), "randwalk", 10, 0),
    ]:
        visit(arena, place, state=state)
        assert (arena.score(at(place)), len(drawn(arena, "can"))) == (score, lying)
    assert not drawn(arena, "load")


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        ({"term": "robot_ticks", "zone": "left"}, 3),
        ({"term": "robots", "zone": "left", "weight": -2}, -2),
        ({"term": "driven"}, 4),
        (
            {"term": "coverage", "outside": "left", "weight": -1},
            -6 * 0.3826,
        ),  # from a square to its centre
        ({"term": "coverage", "zone": "left"}, 2 * 0.3826),
    ],
)
def test_each_term_counts_what_it_says(term, expected):
    task = mission(agents=2, zones=[{"name": "left", "box": [-3, -1, -1, 1]}], score=[term])
    arena = task.arena(0)
    visit(arena, (-2, 0.5), (-2, 0))
    visit(arena, (-2, 0.5), (2, 0))

    assert arena.score(at((-2, 0), (0, 0))) == pytest.approx(expected, rel=0.01)


def test_zones_move_and_lie_anywhere_and_items_lie_within_reach():
    task = mission(**EVERYTHING)
    arenas = [task.arena(episode) for episode in range(20)]
    assert np.ptp([drawn(arena, "pit")[0] for arena in arenas], axis=0).min() > 3
    for arena in arenas:
        litter, bricks = np.array(drawn(arena, "litter")), np.array(drawn(arena, "brick"))
        assert np.hypot(*(bricks - drawn(arena, "pit")).T).max() < 0.6
        assert not (litter > 1).all(axis=1).any() and abs(litter).max() < 3 - task.body.radius
        assert all(task.room.is_free(x, y) for x, y in [*litter, *arena.start[:, :2]])
    for _ in range(101):
        visit(arena, *arena.start[:, :2])
    assert drawn(arena, "light") == [pytest.approx((-1, -2))]


def test_a_robot_s_own_fitness_is_its_part_of_the_score():
    task = mission(**EVERYTHING | {"score": EVERYTHING["score"][:3], "minimise": True})
    score, fitness, local = task.play([task.compile(BUSY)], episodes(Use.VALIDATION, 1, 3))
    assert -score == pytest.approx(fitness) and fitness == pytest.approx(local.sum(axis=1))
    assert local.std() > 50


def test_coverage_goes_round_walls():
    wall, score = [{"box": [-0.02, -3, 0.02, 2]}], [{"term": "coverage", "zone": "spot"}]
    zones = [{"name": "spot", "circle": [0.5, -2, 0.3]}]
    through, around = (
        mission(obstacles=walls, zones=zones, score=score).arena(0).score(at((-0.5, -2)))
        for walls in ([], wall)
    )
    assert through == pytest.approx(1, abs=0.05)
    assert around == pytest.approx(2 * np.hypot(0.5, 4), rel=0.05)


@pytest.mark.parametrize("moves", [{}, {"path": [[0, 0.01]], "speed": 0.001}])
def test_a_wall_cuts_a_zone_off_and_a_pillar_in_a_fixed_one_does_not(moves):
    task = mission(
        agents=3,
        obstacles=[{"box": [0.5, -2, 0.52, 2]}, {"circle": [-0.4, 0, 0.1]}],
        zones=[{"name": "spot", "circle": [0, 0, 1], **moves}],
        score=[{"term": "robots", "zone": "spot"}, {"term": "robot_ticks", "zone": "spot"}],
    )
    places, arena = [(0.2, 0), (0.8, 0), (-0.8, 0)], task.arena(0)
    on = [readings(task, percept, "on_zone")[0] for percept in visit(arena, *places)]
    assert on == [1, 0, not moves] and arena.score(at(*places)) == 2 * sum(on)


def test_a_zone_that_lies_anywhere_keeps_off_the_others():
    zones = [{"name": "a", "box": [-1, -1, 1, 1]}]
    zones += [{"name": name, "circle": [0, 0, 0.8], "anywhere": True} for name in "bc"]
    items = [{"name": "can", "count": 30, "zone": "b"}]
    score = [{"term": "items", "zone": name} for name in "ac"]
    task = mission(zones=zones, items=items, score=score, ticks=1)
    assert not task.play([task.compile("in randwalk do 1 drop;")], np.arange(200)).score.any()


def test_a_zone_gives_from_its_stock_and_refills():
    zones = [
        {"name": "tap", "circle": [-2, 0, 0.5], "gives": "water", "stock": 2, "refill": 0.5},
        {"name": "sink", "circle": [2, 0, 0.5], "takes": "water"},
    ]
    arena = mission(zones=zones, score=[{"term": "items", "zone": "sink"}]).arena(0)
    for _ in range(20):  # 8 s
        visit(arena, (-2, 0)), visit(arena, (2, 0))
    assert arena.score(at((0, 0))) == 2 + 3


def test_signals_and_cues_lead_a_mission_s_robots_to_a_hidden_zone():
    zones = [{"name": "spot", "circle": [0, 0, 0.6], "anywhere": True}]
    score = [{"term": "robot_ticks", "zone": "spot"}]
    task = mission(agents=8, zones=zones, score=score, signals="spot", cues="spot", signal_range=5)
    program = """in randwalk if knows_spot do 1 to_spot; in to_spot do 0.2 {0}; in {0} do 1 to_spot;
        in randwalk if {1} do 1 {2}; in {2} do 1 randwalk;"""
    words = ("sendsignals", "on_signals", "recsignals"), ("dropcues", "on_cues", "pickcues")
    codes = [task.compile(program.format(*each)) for each in words]
    mute = task.changed({"signal_range": 0, "cue_ticks": 0})
    loud, quiet = (each.play_each(codes, np.arange(40)).score.mean(1) for each in (task, mute))
    assert loud[0] > 1.3 * quiet[0] and loud[1] > quiet[1]


def test_an_edit_of_numbers_zones_and_names_compiles_nothing():
    def compiled_after(task):
        task.play([task.compile("in randwalk do 1 stop;")], episodes(Use.VALIDATION, 1, 1))
        return linker._compiled.cache_info().misses

    zones = [
        {"name": "depot", "box": [1, 1, 2, 2], "takes": "cans"},
        {"name": "depot", "circle": [-2, -2, 0.5], "path": [[2, -2]], "speed": 0.05},
        {"name": "pit", "circle": [0, 0, 0.4], "anywhere": True},
    ]
    items, score = [{"name": "cans", "count": 7}], [{"term": "items", "zone": "depot"}]
    edited = mission(agents=40, ticks=20, delay=0.1, zones=zones, items=items, score=score)
    assert compiled_after(load_config("missions/cleaning").make_task()) == compiled_after(edited)
