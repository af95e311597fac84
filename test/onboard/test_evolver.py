import pytest
from counting import Counting, genome, settings

from geese_swarm.onboard.checkpoint import CheckpointFile, read_checkpoint
from geese_swarm.onboard.evolver import Evolver
from geese_swarm.onboard.gossip import Offer


class Zeros(Counting):
    def parse(self, text):
        return 1 - super().parse(text)


def kept(folder):
    return CheckpointFile(folder / "robot.json", Counting().grammar.hash)


def evolve(evolver, generations):
    for _ in range(generations):
        evolver.step([Offer(sender="other", genome=genome("01"), tick=None, position=(0, 0))])


def test_a_robot_comes_back_with_its_scout(tmp_path):
    config = settings(geese={"scouting": 100})
    evolve(first := Evolver(Counting(), config, 0, kept(tmp_path)), 5)
    first.save()
    before = read_checkpoint(tmp_path / "robot.json")
    again = Evolver(Counting(), config, 0, kept(tmp_path))
    assert again.standing.offer.tolist() == first.standing.offer.tolist() != before.codons
    assert read_checkpoint(tmp_path / "robot.json") == before
    evolve(again, 1)
    assert again.standing.generations == 6


@pytest.mark.parametrize("noise", [0, 1])
def test_no_score_outlives_the_model_that_gave_it(tmp_path, noise):
    evolver = Evolver(Counting(noise), settings(), 0, kept(tmp_path))
    evolve(evolver, 20)
    ones = evolver.standing.program.count("1")
    evolver.use_model(Zeros(noise))
    for _ in range(20):
        evolve(evolver, 1)
        assert evolver.standing.train == pytest.approx(evolver.standing.program.count("0"), abs=1)
    assert min(ones, evolver.standing.program.count("0")) > 8
