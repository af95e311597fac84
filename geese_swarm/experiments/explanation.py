"""Why a program works: its score without each of its parts, at other sizes, and with flaws."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from geese_swarm.core.errors import UserError
from geese_swarm.core.streams import Use, episodes
from geese_swarm.core.workers import ONE_THREAD, Workers
from geese_swarm.experiments import variants
from geese_swarm.experiments.champions import play
from geese_swarm.experiments.statistics import margin
from geese_swarm.sim.swarm import SwarmTask

#: With fewer episodes, an interval is too wide to say that a rule is worth nothing.
ENOUGH_EPISODES = 20
_SIZES = 0.25, 0.5, 2, 4, 10


class Finding(NamedTuple):
    """A margin is half of a 95% interval. A loss is positive where the score got worse."""

    kind: str  # intact, rule, sensor, channel, flaw, same_room or same_density
    name: str
    member: int | None = None  # of the team: the first that runs the rule's program
    rule: int | None = None  # from 1
    robots: int = 0
    episodes: int = 0
    score: float | None = None
    score_margin: float | None = None
    loss: float | None = None
    loss_margin: float | None = None
    worthless: bool = False  # no loss can be measured without it
    refused: str = ""  # why there is no such world


class Case(NamedTuple):
    finding: Finding  # without its figures
    make_world: Callable[[], SwarmTask]
    team: Sequence[str]


def cases(task: SwarmTask, team: Sequence[str]) -> Iterator[Case]:
    """The first is the team as it is."""
    row = partial(Finding, robots=task.agents)
    yield Case(row("intact", "as it is"), lambda: task, team)
    for text in dict.fromkeys(team):
        for number, (rule, rest) in enumerate(variants.without_each_rule(task, text), 1):
            others = [rest if each == text else each for each in team]
            yield Case(row("rule", rule, team.index(text), number), lambda: task, others)
    for kind, name, make_world in variants.without_each_sense(task):
        yield Case(row(kind, name), make_world, team)
    for name, value in variants.flaws(task):
        flawed = partial(variants.altered, task, {name: value})
        yield Case(row("flaw", f"{name}={value:g}"), flawed, team)
    sizes = {max(round(task.agents * factor), 1) for factor in _SIZES} - {task.agents}
    for kind in "same_room", "same_density":
        for size in sorted(sizes):
            finding = row(kind, f"{size} robot{'s' * (size > 1)}", robots=size)
            yield Case(finding, partial(variants.resized, task, size, kind == "same_density"), team)


def explain(
    task: SwarmTask,
    team: Sequence[str],
    seed: int,
    count: int,
    workers: Workers = ONE_THREAD,
    show: Callable[[float], None] = lambda share: None,
) -> list[Finding]:
    """All play the same held-out episodes. A larger swarm plays fewer, for the same cost."""
    unseen, due, found = episodes(Use.HELD_OUT, seed, count), list(cases(task, team)), []
    for done, (finding, make_world, members) in enumerate(due):
        show(done / len(due))
        played = unseen[: max(count * task.agents // finding.robots, ENOUGH_EPISODES)]
        try:
            scores = play(make_world(), members, played, workers).score
        except UserError as refusal:
            if not done:
                raise
            found.append(finding._replace(refused=str(refusal)))
            continue
        finding = finding._replace(
            episodes=len(scores), score=float(scores.mean()), score_margin=margin(scores)
        )
        if not done:
            intact = scores
        elif finding.robots == task.agents:
            losses = scores - intact if task.minimised else intact - scores
            loss, doubt = float(losses.mean()), margin(losses)
            worthless = finding.kind != "flaw" and loss <= doubt
            finding = finding._replace(loss=loss, loss_margin=doubt, worthless=worthless)
        found.append(finding)
    return found
