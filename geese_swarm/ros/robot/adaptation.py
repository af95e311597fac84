"""A robot's exchanges: it announces, hears its neighbours, corrects its model, and evolves."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from rclpy.node import Node

from geese_swarm.core.payload import Payload, Point2D, string_in
from geese_swarm.evolution.pool import State
from geese_swarm.onboard.calibration.calibrator import world_with
from geese_swarm.onboard.calibration.census import Census
from geese_swarm.onboard.calibration.evidence import WALLS, Model, walls_in
from geese_swarm.onboard.calibration.forecast import Forecast
from geese_swarm.onboard.checkpoint import CheckpointFile
from geese_swarm.onboard.controller import Controller
from geese_swarm.onboard.gossip import Gossip, Offer
from geese_swarm.onboard.messages import Announcement
from geese_swarm.onboard.pace import exchange_ticks
from geese_swarm.onboard.trial_and_error import Choice, choose, guesses_for
from geese_swarm.reporting.events import setting_text, settings_text
from geese_swarm.ros.robot.program_sources import ProgramSource
from geese_swarm.ros.run import Run
from geese_swarm.ros.transport.wire import GOSSIP, JsonPublisher
from geese_swarm.sim.swarm import SwarmTask
from geese_swarm.storage.episodes import Departure, warning

_CLOSING_TICKS = 3  # of an episode, in which a robot says what it expected. Answers can be lost.


class Adaptation:
    """Give it `/genomes` to `hear`. A `tick` is given in lock-step only."""

    def __init__(
        self, node: Node, run: Run, name: str, source: ProgramSource, checkpoint: CheckpointFile
    ) -> None:
        config, self._logger = run.config, node.get_logger()
        self.source, self._checkpoint = source, checkpoint
        self._calibrates, self._nominal = config.swarm.calibrate, run.task.settings
        self._gossip = Gossip(config, run.task.grammar.hash, name, run.names)
        others, episode = [other for other in run.names if other != name], self._nominal.ticks
        self.exchange_ticks, self._exchanges = exchange_ticks(config), 0
        self._routine_every = config.swarm.generation_ticks // self.exchange_ticks
        #: Whether the latest exchange was the one that comes every `swarm.generation_ticks`.
        self.routine = True
        turn = math.ceil(self._gossip.turns / self._routine_every)
        self._census = Census(others, turn, episode / config.swarm.generation_ticks)
        self._forecast = Forecast(config.seed, run.names.index(name))
        self._announcements: JsonPublisher[Announcement] = JsonPublisher(node, "/genomes", GOSSIP)
        self._announcement: Announcement | None = None
        self._tick: int | None = None
        self._awaited: set[str] = set()
        self._kept: Model = {}
        on_board = config.algorithm == "geese" and not config.swarm.programs
        self._guesses = guesses_for(run.task) if on_board and self._calibrates else []
        self._has_learner = not (on_board or config.swarm.programs)
        self._guess, self._episodes, self._sign = 0, -1, -1 if run.task.minimised else 1
        #: The guess that it evolves for, the model that it was made in, and the two together.
        self._evolving_in: tuple[int, SwarmTask, SwarmTask] = 0, run.task, run.task
        self._genomes: dict[str, list[int]] = {}  # the last that it held under each guess
        #: A program that the operator has put in place of the source's.
        self.override: str | None = None
        self.controller = Controller(run.task, config.seed, run.names.index(name))
        self._calibrator = self.controller.calibrator
        if self._calibrates and not run.lockstep:  # which resumes from its `state`
            self._calibrator.recall(checkpoint.model_of(self._nominal))
        self._change_model()
        self.conclude()

    @property
    def predicted(self) -> float | None:
        """An episode's score in its model; None while it has not yet tried what it now runs."""
        return self._forecast.of(self._team())

    @property
    def unforeseen(self) -> bool:
        return bool(self._team()) and self.predicted is None

    @property
    def has_news(self) -> bool:
        """Whether the robot should now take its program, and report."""
        return self.routine or (self.override or self.source.program()) != self.controller.program

    def outlook(self, tick: int) -> dict[str, Any]:
        """Its fields of the robot's Answer."""
        if -tick % self._nominal.ticks not in range(1, _CLOSING_TICKS + 1):
            return {"predicted": self.predicted}
        model = self._calibrator.model if self._has_learner else None
        return {"predicted": self.predicted, "expected": self._forecast.expected(), "model": model}

    def hear_outcomes(self, outcomes: Sequence[tuple[float, Departure | None]] | None) -> None:
        if outcomes is None or len(outcomes) == self._episodes:
            return
        tries = self._guesses and not self.override
        choice = choose(outcomes, len(self._guesses), self._sign) if tries else Choice()
        if text := warning([how for _, how in outcomes[-2:]]):
            self._logger.warning(text)
        if choice.guess != self._guess:
            guess = settings_text(self._guesses[choice.guess])
            self._logger.info(f"evolves as if: {guess or 'its model were right'}")
        self._guess, self._episodes = choice.guess, len(outcomes)
        self._forecast.begin_episode(choice.scores)

    def announce(self, exchange: int, position: Point2D | None, tick: int | None = None) -> None:
        """An exchange begins."""
        gossip = self._gossip
        gossip.position, self._tick, self._announcement = position, tick, None
        if gossip.name in gossip.announcers(exchange):
            trace = self._calibrator.trace() if self._calibrates else []
            corrected = self._calibrator.model.items()
            numbers = {name: value for name, value in corrected if isinstance(value, int | float)}
            self._announcement = gossip.announcement(
                self.source.genome(), tick, trace=trace, model=numbers, news=self._calibrator.news()
            )
            self.repeat()
        if tick is not None:
            self._awaited = gossip.awaited(exchange, tick)

    def repeat(self) -> None:
        if self._announcement:
            self._announcements.send(self._announcement)

    def hear(self, data: bytes) -> None:
        offer = self._gossip.hear(string_in(data))
        if offer and offer.tick == self._tick and offer.sender in self._awaited:
            self._awaited.remove(offer.sender)
            self.source.on_news()

    def miss(self, senders: list[int]) -> None:
        """From now on, these robots' announcements do not get through."""
        self._gossip.unheard = senders

    def waits(self, tick: int) -> bool:
        """Whether this tick's exchange still lacks something from another node."""
        return self.source.waits(tick) or bool(self._awaited)

    def exchange(self, tick: int = -1) -> Callable[[], None]:
        """An exchange's work, for any thread. A routine one also corrects the model."""
        self._exchanges = self._exchanges + 1 if tick < 0 else tick // self.exchange_ticks
        routine = self.routine = self._exchanges % self._routine_every == 0
        if not tick:
            return self.conclude
        offers, study = self._gossip.take(tick), routine and self._study()

        def work() -> None:
            if study:
                study()
            self.source.learn(self._change_model() + offers, routine)
            self.conclude()

        return work

    def _change_model(self) -> list[Offer]:
        """On coming back to a guess, it is offered the genome that it held then."""
        guess, model, offers = self._guess, self._calibrator.task, []
        if guess != (before := self._evolving_in[0]):
            self._genomes[str(before)] = self.source.figures()["codons"]
            if codons := self._genomes.get(str(guess)):
                offers.append(Offer(self._gossip.name, None, np.array(codons, np.int32), None))
        if (guess, model) != self._evolving_in[:2]:
            self._evolve_in(guess, model)
        return offers

    def _evolve_in(self, guess: int, model: SwarmTask) -> None:
        guessed = world_with(model, self._guesses[guess]) if guess else None
        self._evolving_in = guess, model, guessed or model
        self.source.use_model(guessed or model)

    def _study(self) -> Callable[[], None] | None:
        reports = self._gossip.take_reports()
        traces = {name: trace for name, (trace, _) in reports.items()}
        failed, models = self._census.failed(traces), [model for _, model in reports.values()]
        news = self._gossip.take_news()
        return self._calibrator.study(traces, failed, models, news) if self._calibrates else None

    def conclude(self) -> None:
        """Bring the forecast and the kept model up to date."""
        task, model = self._calibrator.task, self._calibrator.model
        self._forecast.update(self._evolving_in[2], self._team())
        if model == self._kept:
            return
        for name in sorted({*model, *self._kept} - {WALLS}):
            before = self._kept.get(name, self._nominal.value_at(name))
            if (now := task.settings.value_at(name)) != before:
                self._logger.info(f"corrected its model: {name} is {now}, not {before}")
        if bool(walls := walls_in(model)) != (WALLS in self._kept):
            news = walls and f"found a wall near {setting_text(list(walls[0][:2]))}"
            self._logger.info(f"corrected its map: {news or 'the walls that it found are gone'}")
        self._kept = model
        self._checkpoint.keep_model(self._nominal, model)

    def _team(self) -> list[str]:
        return [self.override] if self.override else self.source.team()

    def messages(self) -> dict[str, Payload]:
        """What it sent or took in the latest exchange, by topic."""
        sent = {"/genomes": self._announcement} if self._announcement else {}
        return {**sent, **self.source.messages()}

    def state(self) -> State:
        trials = [self._guess, self._evolving_in[0], self._genomes]
        return {name: part.state() for name, part in self._parts().items()} | {"trials": trials}

    def restore(self, state: State) -> None:
        self._calibrator.restore(state["calibrator"])
        self._guess, guess, self._genomes = state.get("trials", (0, 0, {}))
        self._evolve_in(guess, self._calibrator.task)  # first, since a new model drops its scores
        for name, part in self._parts().items():
            part.restore(state[name])
        self.conclude()

    def _parts(self) -> dict[str, Any]:
        calibration = {"calibrator": self._calibrator, "census": self._census}
        return calibration | {"gossip": self._gossip, "source": self.source}

    def figures(self) -> dict[str, Any]:
        """Its fields of the robot's Status."""
        heard = {"genomes_received": self._gossip.received, "genomes_dropped": self._gossip.dropped}
        guess = self._guesses[self._guess] if self._guess else {}
        return heard | {"model": self._calibrator.model, "guess": guess} | self.source.figures()

    def fault(self) -> str:
        return self._checkpoint.fault
