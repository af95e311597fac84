"""Robots that study their world and tell each other of it, without ROS."""

import numpy as np
from guarded import Localised
from stand_ins import Floor

from geese_swarm.onboard.controller import Controller
from geese_swarm.sim.drive import Bodies


class Surveyors:
    """`rumour` is what a further robot, a liar, says in each generation."""

    def __init__(self, task, program, seed=1, rumour=lambda tick: {}):
        self.task, self.seed, self.rumour, self.episodes = task, seed, rumour, 0
        self.robots = [Controller(task, seed, number) for number in range(task.agents)]
        assert all(robot.run(program) for robot in self.robots)

    @property
    def models(self):
        return [robot.calibrator.model for robot in self.robots]

    def episode(self, reality):
        """In simulation. Returns the score."""
        world, number = self.task.in_reality(reality, True), 100 * self.seed + self.episodes
        arena = world.arena(number)
        bodies = Bodies(world, arena.start, number)
        for tick in self._ticks():
            percepts = zip(self.robots, arena.observe(bodies.poses, bodies.measured), strict=True)
            answers = [robot.act(tick, self.episodes, percept) for robot, percept in percepts]
            arena.hear(bodies.poses, [intent for intent, _ in answers])
            bodies.move(world, np.array([command for _, command in answers]))
        return arena.score(bodies.poses)

    def episode_on_stand_ins(self, fleet, each_tick=lambda floor, tick: None, **floor):
        """Behind real guards, with their lidars. Returns the score, and the least gap."""
        run = Localised(Floor(fleet.members, seed=self.seed + self.episodes, **floor))
        arena, ticks = self.task.arena(100 * self.seed + self.episodes), self._ticks()

        def decide(poses):
            tick, answers = next(ticks), []
            each_tick(run.floor, tick)
            sensed = zip(self.robots, run.guards, run.reasons, arena.sense(poses), strict=True)
            for robot, guard, reason, percept in sensed:
                robot.detour.blocked = run.blocked.pop(guard, False)
                robot.detour.way_out = guard.way_out(run.now)
                answers.append(robot.act(tick, self.episodes, percept, (not reason, True)))
                for sensor in guard.rangefinders.values():
                    if sensor.verified:
                        robot.calibrator.note_echoes(sensor.echoes, percept)
            arena.hear(poses, [intent for intent, _ in answers])
            return [command for _, command in answers]

        run.run(self.task.settings.ticks * self.task.settings.period, decide)
        next(ticks, None)
        return arena.score(run.poses), run.floor.least_gap

    def _ticks(self):
        length = self.task.settings.ticks
        for tick in range(self.episodes * length, (self.episodes + 1) * length):
            yield tick
            if tick % 30 == 29:
                news = {str(robot.number): robot.calibrator.news() for robot in self.robots}
                news["liar"] = self.rumour(tick)
                for robot in self.robots:
                    heard = {name: told for name, told in news.items() if name != str(robot.number)}
                    robot.calibrator.study({}, 0, news=heard)()
        self.episodes += 1
