"""Whole robots without a pose, and their guards, over stand-in bases and without ROS."""

import math

import numpy as np
from guarded import Guarded
from stand_ins import NOISY, SLUGGISH, Floor

from geese_swarm.fleet.senses import roomy_starts
from geese_swarm.onboard.controller import Controller
from geese_swarm.onboard.real_senses import RealSenses
from geese_swarm.safety.range_guard import RangeGuard
from geese_swarm.safety.wiring import Readings
from geese_swarm.sim.swarm import NO_POSE


class Poseless(Guarded):
    """The robots start at random. The floor's patch is the first zone."""

    _ranging = True

    def __init__(self, fleet, episode=0, **options):
        self.task = task = fleet.config.make_task()
        members = fleet.members
        if not any(members[-1].start):
            starts = iter(roomy_starts(task, episode))
            members = [m.model_copy(update={"start": next(starts)}) for m in members]
        flaws = members[0].profile.model_dump(include={"delay", *SLUGGISH, *NOISY})
        super().__init__(Floor(members, seed=episode, **flaws | options))
        self.guards = self._listeners = [RangeGuard(m.limits, m.profile.ranging) for m in members]
        for guard in self.guards:
            guard.arm()
        self.robots = [Controller(task, episode, number) for number in range(len(members))]
        self.score, self._tick, self._real = 0, 0, RealSenses(task, members[0].wiring)

    def play(self, programs, ticks):
        for robot, program in zip(self.robots, programs, strict=False):
            assert robot.run(program) or robot.program == program
        return self.run(ticks * self.task.settings.period, self._decide)

    def _locate(self, robot, reading):
        self._heard[robot] = self.now

    def _decide(self, poses):
        *centre, radius = self.task.settings.zones[0].circle
        wishes, self._tick = [], self._tick + 1
        for robot, guard, pose in zip(self.robots, self.guards, self.floor.poses, strict=True):
            echoes = np.concatenate([each.echoes for each in guard.rangefinders.values()])
            inputs = {"on_patch": math.dist(pose[:2], centre) < radius}
            readings = Readings(format=1, inputs=inputs, echoes=list(map(tuple, echoes.tolist())))
            wishes.append(robot.act(self._tick, 0, self._real.merged(NO_POSE, readings))[1])
            self.score += inputs["on_patch"]
        return wishes
