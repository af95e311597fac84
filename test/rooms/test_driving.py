"""Foraging among walls."""

import numpy as np
import pytest
from support import ROOT, SHARED, geese, needs_shared, refusal

from geese_swarm.config import load_config
from geese_swarm.core.errors import UserError
from geese_swarm.core.streams import Use, episodes
from geese_swarm.sim.drive import Bodies, Steering
from geese_swarm.sim.rehearsal import rehearse
from geese_swarm.sim.swarm import Intent
from geese_swarm.sim.walls import clearance, in_sight
from geese_swarm.storage.folder import write_config

HAND_CODED = (ROOT / "config" / "programs" / "hand_coded.txt").read_text()
SLUGGISH = {"delay": 0.15, "max_acceleration": 1, "max_turn_acceleration": 4}
FLAWED = SLUGGISH | {"slip": 0.03, "pose_noise": 0.01, "heading_noise": 0.02}
TRAP = [{"box": box} for box in ([0, -1, 0.1, 1], [-1.2, 0.9, 0, 1], [-1.2, -1, 0, -0.9])]


def world(preset="demo", **task):
    return load_config(preset, {f"task.{name}": it for name, it in task.items()}).make_task()


def doorway(width):
    return [{"box": [-0.05, side * width / 2, 0.05, side * 3]} for side in (1, -1)]


def least_gap(task, poses):
    """By the room's own cells, which the kernels do not read."""
    walls = (far for x, y, _ in poses for _, far in task.room.walls_near(x, y, 0.15))
    return min(walls, default=0.15) - task.settings.robot_radius


def drive(task, starts, goals, ticks, truth=None):
    """The poses at each tick, until all have been at their goals."""
    bodies, arena = Bodies(truth or task, np.array(starts, float), 1), task.arena(1)
    robots, arrived, trail = [Steering() for _ in starts], set(), []
    while len(trail) < ticks and len(arrived) < len(starts):
        commands = []
        for robot, percept in enumerate(arena.sense(bodies.measured)):
            way = np.subtract(goals[robot], robots[robot].predicted(task, percept).pose[:2])
            far = np.hypot(*way)
            arrived |= {robot} if far < 0.3 else set()
            commands.append(robots[robot].command(task, percept, Intent(*way / (far + 1e-9), far)))
        bodies.move(truth or task, np.array(commands))
        trail.append(bodies.poses)
    return np.array(trail)


@pytest.mark.parametrize("flaws", [{}, FLAWED], ids=["ideal", "flawed"])
@pytest.mark.parametrize("goal", [(1.5, 0.0), (0.45, 0.1), (2.0, -2.2)])
def test_a_robot_finds_its_way_out_of_a_trap(flaws, goal):
    task = world(obstacles=TRAP, nest=[-2, 0], agents=1, **flaws)
    trail = drive(task, [(-0.4, 0.0, 0.0)], [goal], 400)
    assert len(trail) < 200  # the way is about 5 m, or 115 ticks
    assert least_gap(task, trail[:, 0]) > 0.01


@pytest.mark.parametrize(
    "flaws", [{}, FLAWED, FLAWED | {"guard_reaction": 0.25}], ids=["ideal", "flawed", "guarded"]
)
@pytest.mark.parametrize("width", [0.4, 0.6, 0.8])
@pytest.mark.parametrize("count", [2, 6])
def test_robots_pass_each_other_in_a_doorway(flaws, width, count):
    task = world(obstacles=doorway(width), nest=[-2, 0], agents=count, **flaws)
    lanes = [0.0, 0.7, -0.7][: count // 2]
    starts = [(side * 1.2, y, (side > 0) * np.pi) for side in (-1, 1) for y in lanes]
    trail = drive(task, starts, [(-1.5 * x, y) for x, y, _ in starts], 900)
    assert len(trail) < (40 * count + 70) * (1.5 if "guard_reaction" in flaws else 1)
    assert least_gap(task, trail.reshape(-1, 3)) > 0


def test_a_robot_under_a_guard_is_no_slower_for_walls_that_are_far_off():
    task = world(obstacles=[{"circle": [2, 2, 0.1]}], agents=1, guard_reaction=0.25)
    assert len(drive(task, [(-1.0, 0.0, 0.0)], [(1.0, 0.0)], 100)) < 45


def test_a_wall_stops_a_robot_that_does_not_know_of_it():
    task = world(agents=1, nest=[-2, 0])
    truth = task.changed({"obstacles": [{"box": [0, -3, 0.02, 3]}]})
    trail = drive(task, [(-1.0, 0.0, 0.0)], [(1.0, 0.3)], 100, truth)
    assert trail[:, 0, 0].max() == pytest.approx(-task.settings.robot_radius, abs=1e-3)


@pytest.mark.parametrize(
    ("preset", "settings"),
    [
        ("furnished", {}),
        ("furnished", FLAWED),
        pytest.param(
            "demo",
            {"map": str(SHARED / "data/maps/tb3_sandbox.yaml"), "nest": [-0.55, -0.55], "agents": 6}
            | {"source_distance": 1.8, "nest_radius": 0.4},
            marks=needs_shared,
        ),
        pytest.param(
            "demo",
            {"map": str(SHARED / "data/maps/testmap.yaml"), "agents": 1, "nest": [1.8, 3.6]}
            | {"robot_radius": 0.01, "max_speed": 0.05, "nest_radius": 0.06}
            | {"source_radius": 0.15, "source_distance": 0.25},
            marks=needs_shared,
        ),
    ],
)
def test_robots_forage_and_touch_no_wall(preset, settings):
    task = world(preset, ticks=500, **settings)
    code, numbers = task.compile(HAND_CODED), episodes(Use.LIVE, 1, 8)
    poses = [moment.poses for moment in rehearse(task, [code], int(numbers[0]))]
    assert least_gap(task, np.concatenate(poses)) > 0
    assert task.play([code], numbers).score.mean() > 1


def test_the_kernels_distances_and_sight_lines_are_the_room_s():
    task, rng = world("furnished"), np.random.default_rng(1)
    room, walls = task.room, task.body.walls
    for one, other in rng.uniform((-4, -3), (4, 3), (100, 2, 2)):
        nearest = min(far for _, far in room.walls_near(*one, 2.0))
        assert clearance(walls, *one) == pytest.approx(nearest, abs=0.015)
        line = [clearance(walls, *place) for place in np.linspace(one, other, 300)]
        if not 0 < min(line) < 0.04:  # a line that grazes a wall may count either way
            assert in_sight(walls, *one, *other) == (min(line) > 0)


@pytest.mark.parametrize("wall", [False, True])
def test_signals_cues_and_sources_stop_at_a_wall(wall):
    obstacles = [{"box": [0.49, -1, 0.51, 1] if wall else [2, 2, 3, 3]}]
    sites = {"nest": [-2, 0], "sources": [{"at": [0.7, 0]}], "cue_size": 1}
    task = world(obstacles=obstacles, agents=3, **sites)
    arena, poses = task.arena(1), np.array([[0.8, 0.1, 0], [0.8, 0.5, 0], [0.3, 0.1, 0]])
    states = [task.states.index(state) for state in ("sendsignals", "dropcues")]
    arena.sense(poses)
    arena.hear(poses, [*(Intent(1, 0, 0, state, (0.7, 0)) for state in states), None])
    percept = arena.sense(poses)[2]
    sensed = ["signals" in percept.beacons, "cues" in percept.beacons, bool(percept.facts[2])]
    assert sensed == [not wall] * 3


def test_robots_empty_one_source_after_another_and_follow_one_that_moves():
    few = [{"at": [1.5, 0], "food": 3}, {"at": [-1.5, 1], "food": 5, "radius": 0.4}]
    moving = [{"at": [2, -2], "path": [[2, 2], [-2, 2]], "speed": 0.04}]
    numbers = episodes(Use.LIVE, 1, 20)
    task = world(sources=few, ticks=1500)
    assert np.median(task.play([task.compile(HAND_CODED)], numbers).score) == 8
    task = world(sources=moving, ticks=2500)
    assert task.play([task.compile(HAND_CODED)], numbers).score.mean() > 30
    arena, places = task.arena(1), []
    for tick in range(1251):
        arena.sense(arena.start)
        places += [] if tick % 250 else [arena.scenery(arena.start)[1][1:3]]
        arena.hear(arena.start, [])
    expected = [(2, -2), (2, 0), (2, 2), (0, 2), (-2, 2), (0, 2)]
    assert np.array(places) == pytest.approx(np.array(expected), abs=1e-3)


@pytest.mark.parametrize(
    ("task", "cause"),
    [
        ({"obstacles": [{"circle": [0, 0, 0.2]}]}, "the nest at .* is inside a wall"),
        ({"nest": [4, 0]}, "the nest at .* is outside the arena"),
        ({"sources": [{"at": [2, 0]}], "obstacles": [{"circle": [2, 0, 0.2]}]}, "source 1 .* wall"),
        ({"nest": [-2, 0], "sources": [{"at": [2, 0]}], "obstacles": doorway(0.2)}, "be reached"),
        ({"sources": [{"at": [2, 0], "path": [[5, 0]], "speed": 1}]}, "source 1 .* outside"),
        ({"sources": [{"at": [2, 0], "path": [[1, 0]]}]}, "both a path and a speed"),
        ({"obstacles": [{"outside": [[-1, -1], [1, -1], [1, 1], [-1, 1]]}]}, "source_distance"),
        ({"obstacles": [{"outside": [[-0.4, -0.4], [0.4, -0.4], [0, 0.5]]}]}, "do not fit"),
        ({"obstacles": [{"box": [-9, -9, 9, 9]}]}, "cover the whole floor"),
        ({"obstacles": [{"box": [0, 0, 1, 1], "circle": [1, 1, 1]}]}, "one circle, box"),
        ({"obstacles": TRAP, "edge": "wrap"}, "edge must be wall"),
    ],
)
def test_an_impossible_room_is_refused_with_the_cause(task, cause):
    with pytest.raises(UserError, match=cause):
        world(**task)


def test_a_run_keeps_its_map_and_a_real_room_is_checked_at_once(tmp_path):
    write_config(tmp_path, load_config("furnished"))
    kept = load_config(tmp_path / "config.yaml").make_task()
    assert kept.settings.map.startswith(str(tmp_path))
    assert kept.room.digest == world("furnished").room.digest
    assert "without a map" in refusal(geese("evolve", "furnished", "--set", "task.width=9"))
    blocked = "reality.obstacles=[{circle: [0, 0, 1]}]"
    assert "inside a wall" in refusal(geese("evolve", "furnished", "--set", blocked))
