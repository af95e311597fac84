"""The parts of the presets `transport`, `construction` and `patrol`.

GEESE_TEST_FULL=1 runs a whole episode of each on stand-in bases.
"""

import os
import re

import numpy as np
import pytest
import yaml
from guarded import Guarded, robots_of, towards
from stand_ins import NOISY, SLUGGISH, Floor, make_fleet
from support import ROOT
from ticks import assert_each_tick_is_the_batch_s

from geese_swarm.config import load_config
from geese_swarm.core.errors import UserError
from geese_swarm.core.streams import Use, episodes
from geese_swarm.fleet.file import load_fleet
from geese_swarm.onboard.real_senses import RealSenses
from geese_swarm.safety.wiring import Input, Readings, Wiring
from geese_swarm.sim.drive import Bodies, Steering
from geese_swarm.sim.rehearsal import rehearse
from geese_swarm.sim.swarm import Intent

NAMES = "transport", "construction", "patrol"
AWAY = 2.8, 2.8
SPOT = {"name": "spot", "circle": [1, 0, 0.001]}
QUARRY = {"name": "quarry", "box": [-3, -3, 3, 3], "gives": "brick"}
WALL = {"item": "brick", "plan": [[0, -1], [0, 1]]}


def mission(name, **changes):
    return load_config(f"missions/{name}", {f"task.{k}": v for k, v in changes.items()}).make_task()


def hand_coded(name):
    return (ROOT / "config" / "programs" / "missions" / f"{name}.txt").read_text()


def at(*places):
    return np.array([(x, y, 0.0) for x, y in places])


def tick(arena, places, *states):
    """Returns what the robots sensed as the tick began."""
    percepts, states = arena.sense(at(*places)), states or ["randwalk"] * len(places)
    arena.hear(at(*places), [Intent(0, 0, 0, arena.task.states.index(each)) for each in states])
    return percepts


def holds(task, percept, word):
    condition = task.vocabulary.conditions[word]
    return percept.facts[task.row_of(condition.source, condition.row)] > condition.above


def drawn(arena, kind):
    return [shape[1:3] for shape in arena.scenery(arena.start) if shape.kind == kind]


def one_crate(refill=0, **changes):
    """It lies at [1, 0], and needs two robots."""
    zones = [{"name": "nest", "circle": [-1, 0, 0.5], "takes": "crate"}, SPOT]
    items = [{"name": "crate", "count": 1, "zone": "spot", "holders": 2, "refill": refill}]
    return mission("transport", **{"agents": 3, "zones": zones, "items": items} | changes).arena(0)


def test_a_heavy_item_moves_only_while_enough_robots_hold_it():
    arena = one_crate()
    for x in 1, 0.9, 0.8:
        alone, *_ = tick(arena, [(x, 0.15), AWAY, AWAY])
    assert holds(arena.task, alone, "holds_crate") and not holds(arena.task, alone, "has_crate")
    assert drawn(arena, "crate") == [pytest.approx((1, 0), abs=0.002)]
    for x in np.linspace(1, 0, 26):
        percepts = tick(arena, [(x, 0.15), (x, -0.15), (x + 0.3, 0)])
    assert [holds(arena.task, each, "has_crate") for each in percepts] == [True, True, False]
    for x in -0.2, -0.4:  # one lets go
        tick(arena, [(x, 0.15), (x, -0.15), AWAY], "drop", "randwalk", "randwalk")
    assert drawn(arena, "crate") == [pytest.approx((0, 0), abs=0.002)] and not drawn(arena, "load")


def test_a_heavy_item_goes_no_faster_than_a_robot_and_not_through_a_wall():
    arena = one_crate()
    tick(arena, [(0.6, 0.15), (0.6, -0.15), AWAY])
    assert drawn(arena, "crate") == [pytest.approx((1 - arena.task.body.step, 0), abs=0.002)]
    arena = one_crate(obstacles=[{"box": [0.48, -0.05, 0.52, 0.05]}])
    for x in np.linspace(1, -1, 51):  # they pass a post on either side
        tick(arena, [(x, 0.25), (x, -0.25), AWAY])
    assert drawn(arena, "crate")[0][0] > 0.52 and not drawn(arena, "load")


def test_a_delivery_counts_once_and_the_item_comes_back_at_its_rate():
    arena = one_crate(refill=0.05)  # one in 100 ticks
    for x in np.linspace(1, -1, 99):
        tick(arena, [(x, 0.15), (x, -0.15), AWAY])
    assert arena.score(arena.start) == 1 and not drawn(arena, "crate")
    assert arena.world.arena.own_fitness.tolist() == [0.5, 0.5, 0]
    for _ in range(2):
        tick(arena, [AWAY] * 3)
    assert drawn(arena, "crate") == [pytest.approx((1, 0), abs=0.002)]


def test_a_lone_robot_transports_nothing():
    task = mission("transport").changed({"agents": 1})
    greedy = "in randwalk to_crate if has_crate do 1 to_nest; in randwalk to_nest do 1 to_crate;"
    codes = [task.compile(greedy), task.compile(hand_coded("transport"))]
    assert not task.play_each(codes, np.arange(20)).score.any()


def walled(agents=1):
    """The arena once the first robot has built a wall across the origin."""
    world = {"zones": [QUARRY], "blocks.door": None, "score": [{"term": "blocks"}]}
    world |= {f"blocks.{key}": value for key, value in WALL.items()}
    arena = mission("construction", agents=agents, **world).arena(0)
    for y in np.linspace(-1, 1, 11):
        tick(arena, [(-0.35, y), (0, 1.2)][:agents], *["build"] * agents)
    return arena


def test_blocks_stay_and_none_is_built_on_a_robot():
    assert walled().score(at(AWAY)) == len(drawn(walled(), "built block")) == 11
    arena = walled(agents=2)
    assert drawn(arena, "planned block") == [pytest.approx((0, 1))]


def test_a_robot_goes_straight_until_the_wall_is_built_and_then_round_it():
    def way(arena):
        task, steering, places = arena.task, Steering(), []
        bodies = Bodies(task, at((-1, 0.1)), 0)
        while (reach := np.hypot(*(offset := (1, 0) - bodies.poses[0, :2]))) > 0.05:
            intent = Intent(*offset / reach, reach)
            command = steering.command(task, arena.sense(bodies.poses)[0], intent)
            bodies.move(task, np.array([command]))
            places.append(bodies.poses[0, :2])
            assert len(places) < 120
        return np.array(places)

    arena = walled()
    assert abs(way(arena.task.arena(0))[:, 1]).max() < 0.15 and abs(way(arena)[:, 1]).max() > 1.2


def test_no_program_gets_a_robot_into_a_block():
    task = mission("construction", delay=0.2, max_acceleration=1, pose_noise=0.005)
    restless = "in to_gap to_nest do 0.01 from_nest 0.01 approach;"
    restless += "in from_nest do 0.95 from_nest; in from_nest approach do 0.1 to_nest;"
    with task.borrowed(task.compile(restless + hand_coded("construction"))[None, None]) as world:
        world.run("load")
        for episode in range(4):
            task.begin(world, episode)
            for number in range(task.settings.ticks):
                world.status[0] = number
                for phase in "sense", "act", "update", "move":
                    world.run(phase)
                x, y, _ = np.reshape(task.builder.blocks_in(world.sensed[:, 0]), (-1, 3)).T
                apart = np.hypot(world.crowd.x[:, None] - x, world.crowd.y[:, None] - y)
                assert apart.min(initial=1) > 0.1 + task.body.radius
            assert len(x) > 5


def test_a_guard_stops_a_robot_at_a_virtual_block(tmp_path):
    fleet = make_fleet(tmp_path, spread=1.0)
    floor = Floor(fleet.members, delay=0.2, **SLUGGISH, **NOISY)
    run = Guarded(floor)
    run.guards[0].built = walled().blocks()
    run.run(20, towards(-1.5, 0))
    assert 0.19 < floor.poses[0, 0] < 0.3 and run.reasons == ["at the fence"]


@pytest.mark.parametrize("name", NAMES if "GEESE_TEST_FULL" in os.environ else ["construction"])
def test_a_preset_runs_on_stand_in_bases_under_their_guards(tmp_path, name):
    starts = (task := mission(name)).arena(1).start.tolist()
    arena = {"map": task.settings.map} if task.settings.map else {"width": 6, "height": 6}
    fleet = {"config": f"missions/{name}", "profile": "turtlebot3_burger", "arena": arena}
    fleet["robots"] = [{"name": f"r{n}", "start": start} for n, start in enumerate(starts)]
    seconds = task.settings.ticks * task.settings.period
    if "GEESE_TEST_FULL" not in os.environ:
        fleet["robots"], seconds = fleet["robots"][:2], 30
    (tmp_path / "fleet.yaml").write_text(yaml.safe_dump(fleet))
    fleet = load_fleet(tmp_path / "fleet.yaml")
    run = Guarded(floor := Floor(fleet.members, room=fleet.room, delay=0.1, **SLUGGISH))
    decide, arena = robots_of(fleet, run, [hand_coded(name)] * len(starts))

    def with_blocks(poses):
        for guard in run.guards:
            guard.built = arena.blocks()
        for x, y, radius in arena.blocks():
            assert np.hypot(*(floor.poses[:, :2] - (x, y)).T).min() > radius + floor.radii[0]
        return decide(poses)

    run.run(seconds, with_blocks)
    model, score = fleet.config.make_task(), arena.score(floor.poses)
    codes = [model.compile(hand_coded(name)), model.compile("in randwalk do 1 randwalk;")]
    expected, blind = model.play_each(codes, np.arange(20)).score
    print(f"{name}: {score:.1f}, and in the model {expected.mean():.1f}, sd {expected.std():.1f}")
    assert score < blind.mean() if task.minimised else score > blind.mean()
    assert floor.least_gap > 0 and not run.alarms


def test_a_battery_drains_and_an_empty_one_stops_the_robot():
    battery = {"battery.ticks": 10, "battery.charge_ticks": 4, "score": [{"term": "stranded"}]}
    arena = (task := mission("patrol", agents=1, **battery)).arena(0)
    code = task.compile("in randwalk do 1 randwalk;")

    def after(ticks, place, state="randwalk"):
        for _ in range(ticks):
            tick(arena, [place], state)
        (percept,) = arena.sense(at(place))
        brake = task.decide(code, task.blank_memory(), percept, 1).brake
        return [holds(task, percept, f"battery_{word}") for word in ("low", "full")], brake

    assert after(0, (0, 2)) == ([False, True], 0)
    assert after(8, (0, 2), "stop") == ([True, False], 0)
    assert after(4, (2.2, 0)) == ([False, True], 0)
    assert after(11, (0, 2)) == ([True, False], 1) and arena.score(at((0, 2))) == 1


def test_a_real_battery_takes_the_place_of_the_virtual_one():
    arena = (task := mission("patrol", agents=1, **{"battery.ticks": 1})).arena(0)
    wire = Input(topic="battery", type="sensor_msgs/BatteryState", field="percentage", below=0.3)
    real = RealSenses(task, Wiring(inputs={"battery_low": wire}))
    code = task.compile("in randwalk if battery_low do 1 to_dock;")
    for low, state in (False, "randwalk"), (True, "to_dock"):
        tick(arena, [(0, 2)])
        readings = Readings(format=1, inputs={"battery_low": low}, echoes=[])
        percept = real.merged(arena.sense(at((0, 2)))[0], readings)
        intent = task.decide(code, task.blank_memory(), percept, 1)
        assert (task.states[intent.state], intent.brake) == (state, 0)


@pytest.mark.parametrize(("battery_ticks", "watched"), [(1000, 1), (1, 0)])
def test_idleness_is_the_mean_time_since_a_visit(battery_ticks, watched):
    zones = [{"name": "dock", "circle": [0.9, 0.9, 0.1]}]
    world = {"map": None, "width": 2, "height": 2, "zones": zones, "battery.ticks": battery_ticks}
    arena = mission("patrol", agents=1, score=[{"term": "idleness"}], **world).arena(0)
    for _ in range(100):  # 20 s beside one of the four places
        tick(arena, [(-0.3, -0.3)])
    assert arena.score(at((0, 0))) == pytest.approx(10 * (4 - watched) / 4, abs=0.06)


def test_all_the_parts_combine_and_each_tick_of_a_rehearsal_is_a_tick_of_the_batch():
    zones = [{"name": "nest", "circle": [0, 0, 0.9], "known": True, "takes": "crate"}]
    zones += [{"name": "door", "box": [1, -0.5, 2, 0.5]}]
    items = [
        {"name": "brick", "count": 60},
        {"name": "crate", "count": 9, "holders": 2, "refill": 1},
    ]
    score = [
        {"term": "blocks"},
        {"term": "items", "zone": "nest"},
        {"term": "idleness", "weight": -1},
    ]
    battery = {"battery.ticks": 100, "battery.charger": "nest"}
    task = mission(
        "construction", agents=8, ticks=150, zones=zones, items=items, score=score, **battery
    )
    program = """in randwalk to_gap to_nest patrol build if has_crate do 1 to_nest;
        in randwalk to_gap build patrol if has_brick do 0.3 build 1 to_gap;
        in randwalk to_gap to_nest build patrol to_crate do 0.05 patrol 0.05 to_crate;
        in to_crate do 0.02 randwalk;"""
    moments = list(rehearse(task, [code := task.compile(program)], 3))
    poses = [moments[0].arena.start, *(moment.poses for moment in moments)]
    batch = assert_each_tick_is_the_batch_s(task, [code], 3, poses).arena
    assert batch.result[0] == pytest.approx(moments[0].arena.score(poses[-1]))
    assert batch.built.any() and batch.delivered.any() and not batch.charge[: task.agents].all()


@pytest.mark.parametrize("name", NAMES)
def test_each_hand_coded_program_is_far_better_than_wandering(name):
    task = mission(name)
    codes = [task.compile(hand_coded(name)), task.compile("in randwalk do 1 randwalk;")]
    ours, blind = task.play_each(codes, episodes(Use.VALIDATION, 1, 16)).score.mean(axis=1)
    assert ours < blind / 2 if task.minimised else ours > blind + 3
    assert all(task.sentences(hand_coded(name)))


@pytest.mark.parametrize(
    ("name", "right", "wrong", "blamed", "reason"),
    [
        ("transport", "holders: 3", "holders: 30", "holders", "needs 30 robots"),
        ("transport", "{name: yard,", "{name: yard, gives: crate,", "holders", "name of its own"),
        ("construction", "item: brick", "item: brik", "item:", "did you mean 'brick'"),
        (
            "transport",
            "agents: 8",
            "blocks: {item: crate, plan: [[0, 0], [0, 1]]}",
            "blocks",
            "one robot",
        ),
        ("construction", "door: door", "door: dor", "door: d", "did you mean 'door'"),
        ("construction", "door: door", "door: nest", "door: n", "leaves no gap"),
        ("construction", "plan: [", "plan: [[9, 1.4], ", "plan:", "no robot can build"),
        ("construction", "door: door", "radius: 0.01", "plan:", "over 500 blocks"),
        ("patrol", "charger: dock", "charger: dok", "charger", "did you mean 'dock'"),
        ("patrol", "minimise: true", "minimise: false", "idleness}", "less idleness is better"),
        ("patrol", "minimise: true", "place_spacing: 0.02", "place_spacing", "over 10,000"),
    ],
)
def test_an_impossible_mission_is_refused_with_its_line(
    tmp_path, name, right, wrong, blamed, reason
):
    text = (ROOT / "config" / "missions" / f"{name}.yaml").read_text().replace(right, wrong)
    (file := tmp_path / "mine.yaml").write_text(text.replace("../", f"{ROOT}/config/"))
    line = text[: text.index(blamed)].count("\n") + 1
    with pytest.raises(UserError, match=rf"^{re.escape(str(file))}:{line}: task\..*{reason}"):
        load_config(file).make_task()
