"""A mission's `act` step. It knows of zones and items only what its facts have told it."""

import numpy as np

from geese_swarm.core.arrays import Code, Floats
from geese_swarm.core.compiled import inlined
from geese_swarm.sim.angles import turned
from geese_swarm.sim.body import F
from geese_swarm.sim.crowd import load_pair, store_pair
from geese_swarm.sim.simd import WIDTH, fused, load, root, spread, store, where
from geese_swarm.sim.tick import Agents
from geese_swarm.tasks.missions.language import (
    APPROACH,
    AVOID,
    CERTAIN,
    EFFECT,
    END,
    FAILS,
    FIRST,
    FIRST_TARGET_STATE,
    HOLDING,
    RANDWALK,
    SET,
    SOCIAL,
    STOP,
    TESTED,
)
from geese_swarm.tasks.missions.tables import (
    FROM_OTHERS,
    NEAR,
    ON,
    PLACE,
    SHOWN,
    TO_OTHERS,
    MissionConstants,
    facts_of,
)

#: A robot's memory: its state and its flag, and for each target whether it knows a place, and that.
_STATE, _FLAG, _FIRST_TARGET = range(3)

U = np.uint32


def blank_memory(targets: int) -> Floats:
    return np.array([RANDWALK, True, *[0.0] * (3 * targets)])


@inlined
def act(given: MissionConstants, team: Code, agents: Agents) -> None:
    for at in range(0, len(agents.x), WIDTH):
        _read_conditions(given, agents, at)
    for agent in range(len(agents.x)):
        _follow_rules(team[U(agents.member[agent])], agents, agent)
    for at in range(0, len(agents.x), WIDTH):
        _aim(given, agents, at)


@inlined
def _read_conditions(given: MissionConstants, agents: Agents, at: int) -> None:
    """Into `scratch`, as bits. A robot forgets a zone if it comes back and finds it gone."""
    facts, memory, held = agents.facts, agents.memory, spread(0)
    for target in range(given.targets):
        told, slot = facts_of(target), _FIRST_TARGET + 3 * target
        knows = shown = load(facts[told + SHOWN], at) > F(0)
        (x, y), (old_x, old_y) = load_pair(facts, told + PLACE, at), load_pair(memory, slot + 1, at)
        if target < given.zone_kinds:
            dx, dy = old_x - load(agents.x, at), old_y - load(agents.y, at)
            far = fused(dx, dx, dy * dy) > given.step * given.step
            knows = shown | (far & (load(memory[slot], at) > F(0)))
        store(memory[slot], at, where(knows, F(1), F(0)))
        store_pair(memory, slot + 1, at, where(shown, x, old_x), where(shown, y, old_y))
        held = held | where(load(facts[told + ON], at) > F(0), 1 << 2 * target, 0)
        held = held | where(knows, 2 << 2 * target, 0)
    bit = 1 << 2 * given.targets
    for count in given.near:
        held, bit = held | where(load(facts[NEAR], at) > count - F(0.5), bit, 0), 2 * bit
    store(agents.scratch, at, held | where(load(memory[_FLAG], at) > F(0), bit, 0))


@inlined
def _follow_rules(program: Code, agents: Agents, agent: int) -> None:
    """One draw settles the state, and one the flag: each action takes its share of what is left."""
    memory, held, seed = agents.memory, agents.scratch[agent], agents.seed[agent]
    state, flag = np.int32(memory[_STATE, agent]), memory[_FLAG, agent]
    state_draw, flag_draw = seed & (CERTAIN - 1), seed >> 20 & (CERTAIN - 1)
    state_left = flag_left = CERTAIN
    for row in range(U(program[U(state), FIRST]), U(program[U(state), END])):
        if held & program[row, TESTED] == program[row, HOLDING]:
            effect, fails = program[row, EFFECT], program[row, FAILS]
            if effect >= 0:
                before, state_left = state_left, state_left * fails >> 20
                state = effect if state_left <= state_draw < before else state
            else:
                before, flag_left = flag_left, flag_left * fails >> 20
                flag = F(effect == SET) if flag_left <= flag_draw < before else flag
    if not program[U(state), FIRST]:  # its state is left over from another program
        state = np.int32(RANDWALK)
    memory[_STATE, agent], memory[_FLAG, agent] = state, flag
    agents.state[agent], agents.heeds[agent] = state, program[U(state), SOCIAL]
    agents.reach[agent] = F(np.int32(seed >> 45)) * F(2.0**-17) - F(1)  # its turn, if it wanders


@inlined
def _aim(given: MissionConstants, agents: Agents, at: int) -> None:
    """A robot with nowhere to go to, or nothing to get away from, wanders."""
    state, dx, dy = load(agents.state, at), spread(F(0)), spread(F(0))
    for social, row in (APPROACH, TO_OTHERS), (AVOID, FROM_OTHERS):
        x, y = load_pair(agents.facts, row, at)
        dx, dy = where(state == social, x, dx), where(state == social, y, dy)
    bound = state == STOP  # for a place, which for these is where they stand
    for target in range(given.targets):
        slot, towards = _FIRST_TARGET + 3 * target, FIRST_TARGET_STATE + 2 * target
        knows, (x, y) = load(agents.memory[slot], at) > F(0), load_pair(agents.memory, slot + 1, at)
        x, y = x - load(agents.x, at), y - load(agents.y, at)
        coming, leaving = knows & (state == towards), knows & (state == towards + 1)
        dx = where(coming, x, where(leaving, F(0) - x, dx))
        dy = where(coming, y, where(leaving, F(0) - y, dy))
        bound = bound | coming
    turn = where(bound, F(0), load(agents.reach, at) * given.wander)
    hx, hy = turned(load(agents.hx, at), load(agents.hy, at), turn)
    length = root(fused(dx, dx, dy * dy))
    aimed, scale = length > F(1e-4), F(1) / length
    store(agents.dx, at, where(aimed, dx * scale, hx))
    store(agents.dy, at, where(aimed, dy * scale, hy))
    store(agents.reach, at, where(bound, where(aimed, length, F(0)), F(1e30)))
