"""Agent-steps a CPU second of `BatchEnv`, against VMAS, with random actions from Python."""

import numpy as np
import torch
import vmas
from measuring import Work, compare, report, speeds

from geese_swarm import api

AGENTS, UNIT, TARGET = 12, "agent-steps/s", 5
BATCHES, VMAS_BATCHES = (16, 64, 256), (1024, 4096, 16384)
#: From the cheapest, whose agents pass through each other, to those with collisions and lidars.
SCENARIOS = "dispersion", "transport", "navigation", "flocking"
WORLDS = "demo", "missions/cleaning", "automode/aac"


def ours(preset: str, batch: int) -> Work:
    env = api.BatchEnv(api.load_config(preset), batch)
    shape = 16, batch, env.task.agents
    actions = np.random.default_rng(1).integers(len(env.action_names), size=shape)

    def work() -> int:
        env.reset()
        while not env.done:
            env.step(actions[env.ticks_left % len(actions)])
        return batch * env.task.agents * (env.task.settings.ticks - env.ticks_left)

    return work


def one_at_a_time() -> Work:
    env = api.parallel_env(api.load_config("demo"))
    drawn = np.random.default_rng(1).integers(len(env.action_names), size=(16, AGENTS))
    actions = [dict(zip(env.possible_agents, row, strict=True)) for row in drawn]

    def work() -> int:
        env.reset()
        ticks = 0
        while env.agents:
            env.step(actions[(ticks := ticks + 1) % len(actions)])
        return ticks * AGENTS

    return work


def theirs(scenario: str, batch: int) -> Work:
    """Its resets are not counted, unlike ours."""
    env = vmas.make_env(scenario, batch, seed=1, n_agents=AGENTS)
    actions, steps = env.get_random_actions(), max(8192 // batch, 1)
    for _ in range(2):  # just after a reset no episode has a contact, and VMAS skips the physics
        env.step(actions)

    def work() -> int:
        with torch.no_grad():
            for _ in range(steps):
                env.step(actions)
        return steps * batch * AGENTS

    return work


def main() -> None:
    torch.set_num_threads(1)
    works = {(name, batch): theirs(name, batch) for name in SCENARIOS for batch in VMAS_BATCHES}
    works |= {(name, batch): ours(name, batch) for name in WORLDS for batch in BATCHES}
    measured = sorted(zip(speeds(*works.values(), turns=4), works, strict=True))
    best = {name: (speed, batch) for speed, (name, batch) in measured}
    for preset in WORLDS:
        for scenario in SCENARIOS:
            (speed, batch), (peer, peer_batch) = best[preset], best[scenario]
            name = f"VMAS {scenario}, batch {peer_batch}"
            compare(f"BatchEnv: {preset}, batch {batch}", speed, UNIT, peer, name, TARGET)
    report("parallel_env: demo", *speeds(one_at_a_time()), UNIT)


if __name__ == "__main__":
    main()
