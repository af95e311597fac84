"""The boids' rules once more, in plain float64, and random programs to compare them on."""

import math

import numpy as np

from geese_swarm.grammar import Genomes


def random_programs(task, count, seed=0):
    codons = np.random.default_rng(seed).integers(256, size=(2 * count + 8, 100))
    return [text for text in task.grammar.map(Genomes.of(list(codons)), 50).texts() if text][:count]


def unit(vector):
    length = math.hypot(*vector)
    return vector / length if length > 1e-9 else np.zeros(2)


def pull(rule, boid, places, headings):
    offsets, own = np.delete(places, boid, axis=0) - places[boid], headings[boid]
    distances = np.hypot(*offsets.T)
    seen = distances < rule.range
    senses = {"crowd": 0, "near_dist": 1, "centre_dist": 1, "misalign": 0}
    ways = {"centre": np.zeros(2), "nearest": np.zeros(2)}
    courses = dict(ways)
    if seen.any():
        others, nearest = np.delete(headings, boid, axis=0), distances.argmin()
        ways = {"centre": offsets[seen].mean(axis=0), "nearest": offsets[nearest]}
        courses = {"centre": unit(others[seen].sum(axis=0)), "nearest": others[nearest]}
        senses = {
            "crowd": seen.sum() / len(offsets),
            "near_dist": distances[nearest] / rule.range,
            "centre_dist": math.hypot(*ways["centre"]) / rule.range,
            "misalign": (1 - own @ courses["centre"]) / 2 if courses["centre"].any() else 0,
        }
    body = rule.body
    while not isinstance(body, str):
        answers = [
            senses[sense] < level if sign == "<" else senses[sense] > level
            for sense, sign, level in body.tests
        ]
        body = body.then if (all if body.join == "and" else any)(answers) else body.otherwise
    left = np.array([-own[1], own[0]])
    actions = {"left": left, "right": -left, "forward": own}
    for target, way in ways.items():
        actions[f"toward({target})"], actions[f"away({target})"] = unit(way), -unit(way)
        actions[f"match({target})"] = courses[target]
    return rule.weight * actions[body]


def fly(team, poses, world):
    """The places and headings after `world.ticks`. `team` holds each boid's list of rules."""
    places, size = poses[:, :2], np.array([world.width, world.height])
    headings = np.column_stack([np.cos(poses[:, 2]), np.sin(poses[:, 2])])
    for _ in range(world.ticks):
        turned = [
            unit(heading + sum(pull(rule, boid, places, headings) for rule in rules))
            for boid, (heading, rules) in enumerate(zip(headings, team, strict=True))
        ]
        headings = np.where(np.any(turned, axis=1, keepdims=True), turned, headings)
        places = (places + world.max_speed * world.period * headings + size / 2) % size - size / 2
    return places, headings


def scores(places, headings, world):
    """By behaviour: the global score, and the local ones."""
    apart = np.linalg.norm(places[:, None] - places, axis=2).sum(axis=1) / (len(places) - 1)
    cohesion, mean = apart / math.hypot(world.width, world.height), headings.mean(axis=0)
    apart = cohesion * 850 * math.sqrt(2)
    avoidance = 1 / (1 + np.exp(-(np.where(apart <= 500, 1000, apart) - 990) / 10))
    found = {
        "alignment": (1 - math.hypot(*mean), np.hypot(*(headings - mean).T) / 2),
        "avoidance": (avoidance.mean(), avoidance),
        "cohesion": (cohesion.mean(), cohesion),
    }
    return found | {"flocking": tuple(sum(part) / 3 for part in zip(*found.values(), strict=True))}
