"""The mission task: the parts that its settings use."""

from collections.abc import Sequence
from functools import cached_property

from geese_swarm.grammar import Grammar
from geese_swarm.rooms import Position
from geese_swarm.sim.linker import Step
from geese_swarm.sim.part import Part
from geese_swarm.sim.paths import sampled
from geese_swarm.sim.routes import clearance_kept, home_near
from geese_swarm.tasks.missions.grammar import machine_grammar, rule_grammar
from geese_swarm.tasks.missions.settings import PARTS, TERMS, MissionSettings
from geese_swarm.tasks.parts import driving
from geese_swarm.tasks.parts.blocks import Blocks
from geese_swarm.tasks.parts.guarded import Guarded, slow_down
from geese_swarm.tasks.rules.task import RuleTask


class Mission(RuleTask):
    Settings = MissionSettings
    settings: MissionSettings
    flags = ("flag",)

    def __init__(self, settings: MissionSettings) -> None:
        super().__init__(settings)
        self.minimised, self.random_order = settings.minimise, settings.transitions == "automode"
        self.default_behaviour = driving.wander if settings.has_pose else driving.stop
        if len(settings.score) == 1 and settings.score[0].weight == 1:
            self.unit = TERMS[settings.score[0].term][0].unit

    @cached_property
    def world_parts(self) -> Sequence[Part]:  # type: ignore[override]
        return [kind(self, self.settings) for kind in PARTS if kind.used_by(self.settings)]

    @cached_property
    def builder(self) -> Blocks | None:
        return self.part(Blocks) if Blocks.used_by(self.settings) else None

    def steps_of(self, phase: str) -> list[Step]:
        guarded = phase == "act" and Guarded.used_by(self.settings)
        return super().steps_of(phase) + [slow_down] * guarded

    @cached_property
    def grammar(self) -> Grammar:
        if self.settings.grammar:
            return super().grammar
        idle = {word for part in self.world_parts for word in part.idle}
        write = rule_grammar if self.settings.has_pose else machine_grammar
        return Grammar(write(self.vocabulary, idle), "the mission's grammar")

    @property
    def places(self) -> Sequence[Position]:
        given, radius = self.settings, self.settings.robot_radius
        zones = [zone for zone in given.zones if not zone.anywhere]
        centres, spacing = [zone.centre for zone in zones], clearance_kept(radius)
        along = (each for z in zones if z.path for each in sampled([z.centre, *z.path], spacing))
        return [given.start or home_near(self.room, radius, centres), *centres, *along]
