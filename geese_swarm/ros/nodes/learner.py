"""The learner node: evolves a team centrally, and sends each robot its part."""

from concurrent.futures import Future
from functools import partial

from rosgraph_msgs.msg import Clock

from geese_swarm.core.background import Background
from geese_swarm.experiments.learner import Learner
from geese_swarm.onboard.messages import Assignment, Learning, SwarmModel
from geese_swarm.ros.run import Run
from geese_swarm.ros.transport import cdr
from geese_swarm.ros.transport.container import Health, NodeContainer
from geese_swarm.ros.transport.wire import LATCHED, JsonPublisher, listen
from geese_swarm.storage.resuming import LEARNER, keep_learner

#: The share of a lock-step run over which learning is spread. The rest shows what was learnt.
_LEARNING_SHARE = 0.7


class LearnerNode:
    """In real time it learns as fast as it may. In lock-step, a share at each generation tick."""

    def __init__(self, container: NodeContainer, run: Run) -> None:
        self._swarm, self._lockstep = run.config.swarm, run.lockstep
        self._container = container
        self._folder, self._checkpoint_ticks = run.folder, run.checkpoint_ticks
        self._grammar = run.task.grammar.hash
        self._period_ns = run.period_ns
        self._background = Background(1.0 if run.lockstep else run.config.swarm.cpu_share)
        self._learner = Learner(run.task, run.config, run.folder / LEARNER)
        self._job: Future[None] | None = None
        self._due = self._working_for = -1  # ticks
        self._episode_ticks = run.task.settings.ticks
        self._model = SwarmModel(format=1, episodes=0, model={})
        self._considered = 0  # the episodes of the latest model that the learner was offered
        self._assigned = 0  # the generation of the team that was sent

        node = container.node("learner", health=self._health)
        self._assignments: list[JsonPublisher[Assignment]] = [
            JsonPublisher(node, f"/{name}/assignment", LATCHED) for name in run.names
        ]
        self._learning: JsonPublisher[Learning] = JsonPublisher(node, "/learning", LATCHED)
        listen(node, "/model", SwarmModel, self._on_model, LATCHED)
        if run.lockstep:
            node.create_subscription(Clock, "/clock", self._on_clock, LATCHED, raw=True)
        else:
            self._publish()
        container.every(0.01, self._keep_going)

    def _on_clock(self, data: bytes) -> None:
        tick = cdr.read_stamp(data) // self._period_ns
        self._due = max(self._due, tick - tick % self._swarm.generation_ticks)

    def _on_model(self, model: SwarmModel) -> None:
        self._model = model

    def _keep_going(self) -> None:
        if self._job and self._job.done():
            with self._container.saving():
                self._job.result()
                self._publish()
            self._job = None
        if self._job:
            return
        model = self._model
        if self._lockstep:
            if self._due > self._working_for and model.episodes >= self._due // self._episode_ticks:
                self._working_for = self._due
                self._job = self._background.submit(partial(self._learn, self._due, model))
        elif model.episodes != self._considered:
            self._considered = model.episodes
            self._job = self._background.submit(partial(self._learner.use_model, model.model))
        elif not self._learner.finished:
            self._job = self._background.submit(self._learner.learn_a_little)

    def _learn(self, tick: int, model: SwarmModel) -> None:
        """The share that is due at this tick. A run that resumes before the next starts from it."""
        learner, (finished, since) = self._learner, divmod(tick, self._episode_ticks)
        # After a restart, the model can be from a later tick than this one.
        if since < self._swarm.generation_ticks and model.episodes == finished:
            learner.use_model(model.model, tick)
        ticks = max(self._swarm.ticks - learner.began, 1)
        learner.learn_until((tick - learner.began + 1) / (_LEARNING_SHARE * ticks))
        step, last = self._checkpoint_ticks, tick + self._swarm.generation_ticks
        for checkpoint in range(tick - tick % step + step, last + 1, step):
            keep_learner(self._folder, checkpoint)

    def _publish(self) -> None:
        learner = self._learner
        if learner.team and learner.found_in != self._assigned:
            self._assigned = learner.found_in
            members = learner.team.members
            for robot, publisher in enumerate(self._assignments):
                program, genome, rotation = members[robot % len(members)]
                assignment = Assignment(
                    format=1,
                    grammar=self._grammar,
                    program=program,
                    codons=[] if genome is None else genome.tolist(),
                    rotation=int(rotation),
                    generation=learner.found_in,
                    train=float(learner.team.train),
                )
                publisher.send(assignment)
        tick = max(self._working_for, 0)
        team = [member.program for member in learner.team.members] if learner.team else []
        self._learning.send(
            Learning(format=1, tick=tick, generation=self._assigned, team=team, **learner.figures())
        )

    def _health(self) -> Health:
        return Health(self._learner.figures(), error=self._learner.fault)


start = LearnerNode
