"""The paper world as plain Python objects: the kernel's oracle, and its peer in the benchmark.

It shares nothing with the kernel but the parser.
"""

import math
from dataclasses import dataclass


@dataclass
class Forager:
    heading: float
    x: float = 0.0
    y: float = 0.0
    state: str = "randwalk"
    has_food: bool = False
    drop_food: bool = True
    want_food: bool = True
    knows_source: bool = False


class World:
    def __init__(self, settings, rules, rng, headings=None, source=None):
        self.settings, self.rules, self.rng = settings, rules, rng
        headings = headings or [rng.uniform(-math.pi, math.pi) for _ in range(settings.agents)]
        self.foragers = [Forager(heading) for heading in headings]
        bearing, distance = rng.uniform(0, math.tau), settings.source_distance
        self.source = source or (distance * math.cos(bearing), distance * math.sin(bearing))
        self.left, self.delivered = settings.food, 0
        self.signals, self.cues = [], {}

    def play(self):
        """The food delivered."""
        for tick in range(self.settings.ticks):
            self.tick(tick)
        return self.delivered

    def tick(self, tick):
        radius = self.settings.source_radius * math.sqrt(self.left / self.settings.food)
        signals, cues = [], []
        for forager in self.foragers:
            conditions = self.sense(forager, radius, tick)
            self.follow_rules(forager, conditions)
            if forager.knows_source and forager.state == "sendsignals":
                signals.append((forager, forager.x, forager.y))
            elif forager.knows_source and forager.state == "dropcues":
                cues.append(self.cell(forager))
            elif forager.state == "recsignals":
                forager.knows_source |= conditions["on_signals"]
            elif forager.state == "pickcues":
                forager.knows_source |= conditions["on_cues"]
            self.move(forager)
        self.signals = signals
        self.cues.update(dict.fromkeys(cues, tick + self.settings.cue_ticks))

    def cell(self, forager):
        return forager.x // self.settings.cue_size, forager.y // self.settings.cue_size

    def sense(self, forager, radius, tick):
        on_source = math.hypot(forager.x - self.source[0], forager.y - self.source[1]) < radius
        on_nest = math.hypot(forager.x, forager.y) < self.settings.nest_radius
        if on_source:
            forager.knows_source = True
            if self.left and not forager.has_food:
                forager.has_food, self.left = True, self.left - 1
        if on_nest and forager.has_food:
            forager.has_food, self.delivered = False, self.delivered + 1
        reach = self.settings.signal_range
        return {
            "has_food": forager.has_food,
            "on_nest": on_nest,
            "on_source": on_source,
            "drop_food": forager.drop_food,
            "want_food": forager.want_food,
            "on_signals": any(
                sender is not forager and math.hypot(x - forager.x, y - forager.y) < reach
                for sender, x, y in self.signals
            ),
            "on_cues": self.cues.get(self.cell(forager), -1) >= tick,
        }

    def follow_rules(self, forager, conditions):
        changes = {}
        for rule in self.rules:
            if forager.state in rule.states and all(
                conditions[name] == holds for name, holds in rule.conditions
            ):
                for probability, target, value in rule.actions:
                    if self.rng.random() < probability:
                        is_bit = target in ("drop_food", "want_food")
                        changes.setdefault(*((target, value) if is_bit else ("state", target)))
        vars(forager).update(changes)

    def move(self, forager):
        distance = self.settings.max_speed * self.settings.period
        if forager.state == "tonest" or (forager.state == "tosource" and forager.knows_source):
            x, y = (0.0, 0.0) if forager.state == "tonest" else self.source
            distance = min(distance, math.hypot(x - forager.x, y - forager.y))
            if distance > 1e-4:
                forager.heading = math.atan2(y - forager.y, x - forager.x)
        elif forager.state in ("randwalk", "tosource"):
            forager.heading += self.rng.uniform(-self.settings.wander, self.settings.wander)
        forager.x += distance * math.cos(forager.heading)
        forager.y += distance * math.sin(forager.heading)
        if abs(forager.x) > self.settings.width / 2:
            forager.x = math.copysign(self.settings.width, forager.x) - forager.x
            forager.heading = math.pi - forager.heading
        if abs(forager.y) > self.settings.height / 2:
            forager.y = math.copysign(self.settings.height, forager.y) - forager.y
            forager.heading = -forager.heading
