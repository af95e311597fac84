"""A boid's rules in plain English."""

import math

from geese_swarm.tasks.boids.language import RuleBody, SteeringRule, Test

_ACTIONS = {
    "toward(centre)": "steer toward their centre",
    "toward(nearest)": "steer toward the nearest",
    "away(centre)": "steer away from their centre",
    "away(nearest)": "steer away from the nearest",
    "match(centre)": "match their mean heading",
    "match(nearest)": "match the nearest's heading",
    "left": "turn left",
    "right": "turn right",
    "forward": "hold course",
}


def sentence(rule: SteeringRule, first: bool) -> str:
    """No rule wins: their pulls add up."""
    deeds = _deeds(rule.body, rule.range)
    opening = "Watching" if first else "Added to that, watching"
    return f"{opening} the boids within {rule.range:g}, with weight {rule.weight:g}: {deeds}."


def _deeds(body: RuleBody, reach: float) -> str:
    if isinstance(body, str):
        return _ACTIONS[body]
    condition = f" {body.join} ".join(_clause(test, reach) for test in body.tests)
    then = _deeds(body.then, reach)
    then = then if isinstance(body.then, str) else f"({then})"
    return f"if {condition}, {then}; otherwise {_deeds(body.otherwise, reach)}"


def _clause(test: Test, reach: float) -> str:
    side = "less than" if test.sign == "<" else "more than"
    if test.sense == "crowd":
        return f"they are {side} {100 * test.level:g}% of the others"
    if test.sense == "misalign":
        degrees = math.degrees(math.acos(1 - 2 * test.level))
        return f"their mean heading is {side} {degrees:.0f} degrees off"
    subject = "the nearest" if test.sense == "near_dist" else "their centre"
    return f"{subject} is {side} {test.level * reach:g} away"
