"""One episode at a time, as PettingZoo has it. Only this module needs that extra."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete
from pettingzoo import ParallelEnv

from geese_swarm.core.errors import UserError
from geese_swarm.experiments.batch_env import BatchEnv

ByAgent = dict[str, Any]


class SwarmEnv(ParallelEnv):
    """Robots share each reward equally, so all the rewards of an episode sum to its score."""

    metadata = {"name": "geese_swarm_v0", "render_modes": []}
    render_mode = None

    def __init__(self, batch: BatchEnv, names: list[str]) -> None:
        self._batch, self.possible_agents, self.agents = batch, names, list[str]()
        self.action_names, self.observation_names = batch.action_names, batch.observation_names
        shape = (len(self.observation_names),)
        self.observation_spaces = {name: Box(-np.inf, np.inf, shape) for name in names}
        self.action_spaces = {name: Discrete(len(self.action_names)) for name in names}

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    @property
    def advice(self) -> ByAgent:
        """The actions that `program` would take now."""
        return self._by_agent(self._batch.advice)

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[ByAgent, ByAgent]:
        self.agents = [*self.possible_agents]
        return self._by_agent(self._batch.reset(seed)), {name: {} for name in self.agents}

    def step(self, actions: Mapping[str, Any]) -> tuple[ByAgent, ...]:  # type: ignore[override]
        batch, names = self._batch, self.possible_agents
        if not self.agents:
            raise UserError("no episode is under way: call reset")
        if missing := [name for name in names if name not in actions]:
            raise UserError(f"{missing[0]} has no action")
        seen, rewards = batch.step([[actions[name] for name in names]])
        self.agents, ended = [] if batch.done else self.agents, bool(batch.terminated[0])
        shared = rewards.item() / len(names), ended, batch.done and not ended
        infos = {name: {"score": batch.scores.item()} for name in names}
        return self._by_agent(seen), *(dict.fromkeys(names, each) for each in shared), infos

    def _by_agent(self, array: Any) -> ByAgent:
        return dict(zip(self.possible_agents, array[0], strict=True))
