"""Opinions: each robot favours one of a few sites, or none, and shows that to its neighbours."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field, model_validator

from geese_swarm.core.settings import SettingError, Settings
from geese_swarm.core.streams import draw, stream, uniform
from geese_swarm.sim.group import subset
from geese_swarm.sim.linker import robot_step, swarm_step, vector_step
from geese_swarm.sim.part import Behaviour, Condition, Part, Term, credit
from geese_swarm.sim.simd import bits_of, broadcast, fused, maximum, where
from geese_swarm.sim.swarm import Disc
from geese_swarm.tasks.parts.driving import mark_failed
from geese_swarm.tasks.parts.names import NONE
from geese_swarm.tasks.parts.sight import measure_clearance, unhidden

_DEAL, _TASTE = stream("qualities"), stream("impressions")


@swarm_step
def _deal(world: Any) -> None:
    """A robot's impression of a site lasts, or it could average the noise away without help."""
    ranks = world.ranks
    for site in range(len(ranks)):
        other = draw(~world.episode, _DEAL + site) % (site + 1)
        ranks[site], ranks[other] = ranks[other], site
    for site in range(len(ranks)):
        seed = draw(~world.episode, _TASTE + site)
        for robot in range(world.robots):
            world.impressions[site, robot] = uniform(seed, robot) < world.qualities[ranks[site]]


@vector_step
def _inspect(world: Any, robot: Any) -> None:
    world.likes_site[robot], world.decided[robot] = 0, world.opinion[robot] != NONE
    for site in range(len(world.sites)):
        on = subset(robot, world.stands_on[world.sites[site]][robot] != 0)
        world.likes_site[on] = world.impressions[site][robot]
        world.favours[site][robot] = world.opinion[robot] == site


@vector_step
def _poll(world: Any, robot: Any, bit: int) -> None:
    """A robot's own opinion has a vote too. In a tie there is no majority."""
    if not bits_of(world.heeds[robot] & bit != 0):
        return
    x, y, own = world.x[robot], world.y[robot], world.opinion[robot]
    majority, most = broadcast(NONE), broadcast(0)
    for site in range(len(world.sites)):
        votes = where(own == site, 1, 0)
        for other in range(world.robots):
            if world.opinion[other] == site and not world.has_failed[other]:
                at_x, at_y = world.x[other], world.y[other]
                square = fused(at_x - x, at_x - x, (at_y - y) * (at_y - y))
                near = (square < world.opinion_range**2) & (square > 0)
                near = unhidden(world, robot, near, square, at_x, at_y, world.clearance[other])
                votes = where(near, votes + 1, votes)
        majority = where(votes > most, site, where(votes == most, NONE, majority))
        most = maximum(votes, most)
    world.majority[robot], world.outvoted[robot] = majority, (majority != NONE) & (majority != own)


@vector_step
def _favour(world: Any, robot: Any) -> None:
    for site in range(len(world.sites)):
        world.opinion[subset(robot, world.stands_on[world.sites[site]][robot] != 0)] = site


@vector_step
def _conform(world: Any, robot: Any) -> None:
    world.opinion[subset(robot, world.majority[robot] != NONE)] = world.majority[robot]


@vector_step
def _doubt(world: Any, robot: Any) -> None:
    world.opinion[robot] = NONE


@vector_step
def _tally(world: Any, robot: Any) -> None:
    for site in range(len(world.sites)):
        favouring = subset(robot, world.opinion[robot] == site)
        world.margin[favouring] = world.margin[robot] + (-1 if world.ranks[site] else 1)


@robot_step
def _score(world: Any, robot: int, weight: float) -> None:
    credit(world, robot, weight * world.margin[robot])


class OpinionSettings(Settings):
    sites: tuple[str, ...] = Field(min_length=2)  # names of zones
    #: Dealt to the sites anew in each episode. Each is the chance that a robot likes its site.
    qualities: tuple[Annotated[float, Field(ge=0, le=1)], ...]
    range: float = Field(1.0, ge=0, le=1e6)  # how far an opinion shows

    @model_validator(mode="after")
    def _one_is_best(self) -> "OpinionSettings":
        if len({*self.sites}) < len(self.sites):
            raise SettingError(("sites",), "a site is listed twice")
        if len(self.qualities) != len(self.sites):
            raise SettingError(("qualities",), f"give one for each of the {len(self.sites)} sites")
        if self.qualities.count(max(self.qualities)) > 1:
            raise SettingError(("qualities",), "one must be the highest, or no site is best")
        return self


class Opinions(Part):
    """`world.opinion[robot]` is the number of a site, or NONE. The best site has the rank 0."""

    class Settings(Settings):
        opinions: OpinionSettings | None = None

    optional = True
    terms = {"agreement": Term(_score, unit="robot-ticks")}
    start, update = (mark_failed, _deal), (_tally,)
    behaviours = {
        "favour": Behaviour("picking a site", "favour the site that it is on", None, _favour),
        "conform": Behaviour("following the majority", "follow the majority", None, _conform),
        "doubt": Behaviour("holding no opinion", "give up its opinion", None, _doubt),
    }

    def __init__(self, task: Any, settings: Any) -> None:
        super().__init__(task, settings)
        given, count = settings.opinions, len(settings.opinions.sites)
        self.arena_constants = {
            "sites": np.array([task.zone(name, "opinions", "sites") for name in given.sites]),
            "qualities": np.sort(given.qualities)[::-1].copy(),
            "opinion_range": given.range,
        }
        self.arrays = {"ranks": np.zeros(count, np.int64)}
        self.per_robot = {"opinion": NONE, "majority": NONE, "impressions": np.zeros(count)}
        self.per_robot |= {"margin": 0, "has_failed": 0, "clearance": 0.0}
        english = {
            "likes_site": ("it is on a site that seems good", "it is on no site that seems good"),
            "decided": ("it has an opinion", "it has no opinion"),
            "outvoted": ("it is outvoted", "it is not outvoted"),
        }
        self.readings = dict.fromkeys(english, 0.0) | {"favours": np.zeros(count)}
        self.conditions = {name: Condition(*words, name) for name, words in english.items()}
        for site, name in enumerate(given.sites):
            words = f"it favours {name}", f"it does not favour {name}"
            self.conditions[f"favours_{name}"] = Condition(*words, "favours", site)
        self.never = [f"favours_{name} !decided" for name in given.sites]

    @property
    def sense(self) -> list[Any]:  # type: ignore[override]
        return [measure_clearance, _inspect, _poll(self.task.bit_of(self))]

    def draw(self, world: Any) -> list[Disc]:
        """A halo in the colour of the site that a robot favours, and a mark on the best site."""
        names, body = self.settings.opinions.sites, self.task.body
        size, decided = float(body.radius or body.step), np.flatnonzero(world.opinion != NONE)
        best = world.centres[world.zones["kind"] == world.sites[world.ranks.argmin()]]
        return [Disc("best site", x, y + 2 * size, size / 2) for x, y in best.tolist()] + [
            Disc(names[world.opinion[robot]], world.x.item(robot), world.y.item(robot), 1.7 * size)
            for robot in decided[decided < world.robots]
        ]
