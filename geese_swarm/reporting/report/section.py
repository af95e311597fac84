"""All that a report says of one folder."""

import zlib
from base64 import b64encode
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from geese_swarm.core.board import OnBoard
from geese_swarm.core.workers import Workers
from geese_swarm.experiments.explanation import ENOUGH_EPISODES, Finding, cases, explain
from geese_swarm.experiments.reality import Reality
from geese_swarm.reporting.comparison import heading, run_records
from geese_swarm.reporting.events import settings_text, tick_marks
from geese_swarm.reporting.explanation import Explanation
from geese_swarm.reporting.pages import ComparisonSection, Plot, Records
from geese_swarm.reporting.report.board import follow
from geese_swarm.reporting.report.calibration import Models, unexplained_plots
from geese_swarm.reporting.report.curves import Curves, episode_curves, evolve_curves, swarm_curves
from geese_swarm.reporting.report.diagram import state_diagram
from geese_swarm.reporting.report.exchanges import exchange_plots
from geese_swarm.reporting.report.folders import Folder, method_of
from geese_swarm.reporting.report.headline import FindBaseline, Headline, headline
from geese_swarm.reporting.report.recording import ADOPTIONS, Recording, adoptions_file
from geese_swarm.reporting.report.rehearsal import Rehearsal, stage_of, wall_image, watch
from geese_swarm.reporting.report.replay import Replay
from geese_swarm.reporting.report.trials import compare_trials
from geese_swarm.reporting.tables import TextTable, number
from geese_swarm.safety.member import MEMBERS
from geese_swarm.sim.swarm import SwarmTask
from geese_swarm.storage.folder import BAG, EvolveSummary, SwarmSummary

_BAG_SHARE = 0.8  # of a folder's room for replays; its champion's replay has the rest
_MAX_ROWS = 200
_ADOPTIONS_BYTES, _ADOPTIONS_PACKED = 40 << 20, 2_000_000
_EXPLAINING = 80_000_000  # agent-ticks, at most


class Program(NamedTuple):
    text: str
    sentences: list[str]
    members: int  # of the team, that run it
    worthless: set[int | None]  # the numbers of such rules


class RunSection:
    """`share` is its part of the room for replays. Its adoptions go straight to `exports`."""

    def __init__(self, folder: Folder, share: float, exports: Path) -> None:
        self.folder, self.exports = folder, exports
        self.replays: list[str] = []  # packed
        self.curves: list[Plot] = []
        self.models: list[Plot] = []
        self.corrections = TextTable([], [])
        self.trials: ComparisonSection | None = None
        self.diagram: Plot | None = None
        self.findings: list[Finding] = []
        self.exchanges: list[Plot] = []
        self.adoptions = ""  # their CSV, packed
        self.adoption_count = 0
        self.data: dict[str, Records] = {}
        self.runs = folder.runs()

        if isinstance(folder.summary, EvolveSummary):
            self._add(evolve_curves(folder.task, folder.summary.runs))
            rows = self.data["runs"] = list(run_records([method_of([folder])]))
        else:
            self._add(episode_curves(folder.task, folder.summary, folder.config))
            self.trials = compare_trials(folder, folder.summary)
            rows = self.data["robots"] = [
                robot.model_dump() | {"model": settings_text(robot.model)}
                for robot in folder.summary.robots
            ]
            self._replay_bag(folder.summary, share * _BAG_SHARE)
        self.table = _table(rows)
        self._replay_champion(share * (1 - _BAG_SHARE) if self.replays else share)

    @property
    def simulations(self) -> int:
        return round(sum(run.get("simulations", 0) for run in self.runs.values()))

    def headline(self, find_baseline: FindBaseline) -> Headline:
        folder = self.folder
        figures = self.runs.get(folder.champion.seed if folder.champion else folder.config.seed, {})
        return headline(folder, figures, self.simulations, find_baseline)

    @property
    def plots(self) -> list[Plot]:
        return [*self.curves, *self.models, *filter(None, [self.diagram]), *self.exchanges]

    @property
    def programs(self) -> list[Program]:
        team, programs = self.folder.champion.programs if self.folder.champion else [], []
        for text, members in Counter(team).most_common():
            idle = {f.rule for f in self.findings if f.worthless and f.member == team.index(text)}
            programs.append(Program(text, self.folder.task.sentences(text), members, idle))
        return programs

    @property
    def explanation(self) -> Explanation | None:
        return Explanation.of(self.findings, self.folder.task.unit) if self.findings else None

    def explain(self, workers: Workers, show: Callable[[float], None]) -> None:
        """On as many of the champion's own episodes as a few seconds allow."""
        champion, task = self.folder.champion, self.folder.real_task
        if champion and isinstance(task, SwarmTask):
            team = champion.programs
            cost = sum(case.finding.robots for case in cases(task, team)) * task.settings.ticks
            if (count := min(champion.held_out_episodes, _EXPLAINING // cost)) >= ENOUGH_EPISODES:
                self.findings = explain(task, team, champion.seed, count, workers, show)
                self.data["explanation"] = [finding._asdict() for finding in self.findings]

    @property
    def description(self) -> str:
        config, summary, agents = self.folder.config, self.folder.summary, self.folder.task.agents
        facts = [config.task.name, self.folder.algorithm]
        if isinstance(summary, EvolveSummary):
            runs = len(summary.runs)
            facts += [f"{agents} agents"] * (agents > 1) + [f"{runs} run{'s' * (runs != 1)}"]
        else:
            facts += [f"{agents} robot{'s' * (agents > 1)} on ROS 2", f"{summary.ticks:,} ticks"]
            facts += ["stopped early"] * (not summary.complete)
        return " · ".join([*facts, f"seed {config.seed}"])

    def _add(self, curves: Curves) -> None:
        self.curves += curves.plots
        self.data |= curves.data

    def _replay_bag(self, summary: SwarmSummary, share: float) -> None:
        config, task, bag = self.folder.config, self.folder.task, self.folder.path / BAG
        if not isinstance(task, SwarmTask) or not any(bag.glob("*.mcap")):
            return
        on_board = self.folder.algorithm == "geese"
        reality = Reality(config, task)
        stage = stage_of(reality.task, config.genome_range if on_board else 0)
        walls = list(stage.walls)
        for event in config.swarm.events:
            reality.reach(event.tick)
            if event.reality.keys() & {"map", "obstacles"}:
                walls.append((event.tick, wall_image(reality.task)))
        predicted = [episode.predicted for episode in summary.episodes]
        stage = stage._replace(walls=walls, predicted=predicted, events=tick_marks(config))
        replay = Replay(f"{self.folder.name}: the run, from its bag", stage, share)
        with adoptions_file(self.exports) as write:
            recording = Recording(bag, replay, config.swarm.mode == "lockstep", write)
        if len(replay):
            self.replays.append(replay.packed())
        del replay  # the plots can then use its memory
        robots = [robot.name for robot in summary.robots]
        self._add(
            swarm_curves(
                config.real_task(task), recording.history, config, None if on_board else robots
            )
        )
        models = Models(config, recording.corrections, recording.history.last_tick)
        self.models = models.plots(simulated=not (self.folder.path / MEMBERS).exists())
        self.models += unexplained_plots(config, summary.episodes)
        self.corrections = models.table()
        if models.corrections:
            self.data["models"] = [each._asdict() for each in models.corrections]
        if on_board and recording.adoptions:
            self.exchanges = exchange_plots(recording, robots)
            self.adoptions = _packed(self.exports / ADOPTIONS, share)
            self.adoption_count = recording.adoptions
        if recording.learner_simulations and self.runs:
            self.runs[config.seed]["simulations"] = recording.learner_simulations

    def _replay_champion(self, share: float) -> None:
        champion, task, name = self.folder.champion, self.folder.real_task, self.folder.name
        if champion and isinstance(task, SwarmTask):
            self._show(watch(task, champion.programs, champion.seed, name, share))
        elif champion and isinstance(task, OnBoard):
            program = champion.programs[0]
            self._show(follow(task.board(task.compile(program)), program, name, share))

    def _show(self, rehearsal: Rehearsal) -> None:
        replay, transitions, episodes = rehearsal
        self.replays.append(replay.packed())
        states = replay.stage.states
        if len(states) > 1 and transitions:
            where = f"an episode (the mean of {episodes})" if episodes > 1 else "one episode"
            caption = f"The share of time in each state, and how often each change fires in {where}"
            english = getattr(self.folder.task, "state_names", {})
            names = [english.get(state, state) for state in states]
            self.diagram = Plot("states", caption, state_diagram(names, transitions, episodes))
            self.data["transitions"] = [
                {"from": states[start], "to": states[end], "per_episode": count / episodes}
                for (start, end), count in sorted(transitions.items())
            ]


def _packed(file: Path, share: float) -> str:
    """As much of the file as the page has room for."""
    deflater, packed = zlib.compressobj(), bytearray()
    with file.open("rb") as text:
        while len(packed) < _ADOPTIONS_PACKED * share and text.tell() < _ADOPTIONS_BYTES * share:
            if not (piece := text.read(1 << 16)):
                break
            packed += deflater.compress(piece)
    return b64encode(packed + deflater.flush()).decode()


def _table(records: Records) -> TextTable:
    names = [
        name for name in next(iter(records), {}) if name not in ("method", "algorithm", "program")
    ]
    rows = [[_cell(name, record.get(name)) for name in names] for record in records[:_MAX_ROWS]]
    return TextTable(list(map(heading, names)), rows)


def _cell(name: str, value: object) -> str:
    if isinstance(value, bool):
        return "yes" * value
    if name != "seed" and isinstance(value, int | float):
        return number(value)
    return "" if value is None else str(value)
