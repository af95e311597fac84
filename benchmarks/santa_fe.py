"""Santa Fe: individuals bred, mapped and evaluated in a CPU second, against DEAP and GRAPE.

All three evolve 300 ants for 40 generations, and only valid individuals that were really walked
count. GRAPE and our GE have the same grammar, operators and limits; DEAP breeds trees.
"""

import random
import time
from copy import deepcopy
from functools import partial
from statistics import median

import grape
from deap import algorithms, base, creator, gp, tools
from measuring import compare

from geese_swarm.config import load_config
from geese_swarm.core.files import shipped
from geese_swarm.evolution.algorithms import make_search
from geese_swarm.tasks.santa_fe.trail import santa_fe_trail

POPULATION, GENERATIONS, TOURNAMENT, DEPTH, STEPS = 300, 40, 7, 14, 600
TARGET = 100
#: The preset's small broods save simulations, and spend more of their time in Python.
LARGE_BROODS = {
    "genome": {"length": 20, "max_length": 50},
    "variation": {"growth": 6, "edits": 1.5, "crossover": 0.3},
    "selection.size": 2,
    "geese": {"children": 200, "interaction": 0.2},
}


class Ant:
    """The peers' ant: a program is a tree of closures, and each walk eats a copy of the trail."""

    def __init__(self, lay_trail=deepcopy):
        self.trail, self.lay_trail, self.walks = santa_fe_trail().tolist(), lay_trail, 0

    def walk(self, program):
        self.food = self.lay_trail(self.trail)
        self.row = self.column = self.down = self.steps = self.eaten = 0
        self.across = 1
        self.walks += 1
        while self.steps < STEPS and self.eaten < 89:
            program()
        return (self.eaten,)

    def move(self):
        if self.steps < STEPS:
            self.steps += 1
            self.row, self.column = (self.row + self.down) % 32, (self.column + self.across) % 32
            if self.food[self.row][self.column]:
                self.food[self.row][self.column] = False
                self.eaten += 1

    def left(self):
        self.steps += 1
        self.down, self.across = -self.across, self.down

    def right(self):
        self.steps += 1
        self.down, self.across = self.across, -self.down

    def choose(self, then, otherwise):
        ahead = self.food[(self.row + self.down) % 32][(self.column + self.across) % 32]
        then() if ahead else otherwise()

    def language(self):
        def each(*parts):
            for part in parts:
                part()

        words = gp.PrimitiveSet("ant", 0)
        words.addPrimitive(partial(partial, self.choose), 2, "if_food_ahead")
        words.addPrimitive(partial(partial, each), 2, "prog2")
        words.addPrimitive(partial(partial, each), 3, "prog3")
        for action in self.move, self.left, self.right:
            words.addTerminal(action, action.__name__)
        return words


def deap_run(seed, lay_trail=deepcopy):
    """As in DEAP's own example of the ant, which lays the trail anew with `deepcopy`."""
    random.seed(seed)
    ant, toolbox = Ant(lay_trail), base.Toolbox()
    words = ant.language()
    toolbox.register("evaluate", lambda tree: ant.walk(gp.compile(tree, words)))
    toolbox.register("select", tools.selTournament, tournsize=TOURNAMENT)
    toolbox.register("mate", gp.cxOnePoint)
    toolbox.register("mutate", gp.mutUniform, expr=partial(gp.genFull, min_=0, max_=2), pset=words)
    population = [creator.Tree(gp.genHalfAndHalf(words, 1, 2)) for _ in range(POPULATION)]
    algorithms.eaSimple(population, toolbox, 0.5, 0.2, GENERATIONS - 1, verbose=False)
    return ant.walks


def grape_run(seed):
    """GRAPE's operators and mapper, without the statistics that its own loop gathers."""
    random.seed(seed)
    ant, toolbox = Ant(), base.Toolbox()
    words = ant.language()
    grammar = grape.Grammar(str(shipped("grammars") / "santa_fe_paper.bnf"))
    toolbox.register("mate", grape.crossover_onepoint)
    toolbox.register("mutate", grape.mutation_int_flip_per_codon)
    population = grape.random_initialisation(
        creator.Genome, POPULATION, grammar, 100, 100, DEPTH, 1000, "eager", "list"
    )
    for _ in range(GENERATIONS):
        valid = [genome for genome in population if not genome.invalid]
        for genome in valid:
            genome.fitness.values = ant.walk(gp.compile(genome.phenotype, words))
        parents = tools.selTournament(valid, POPULATION, TOURNAMENT)
        population = grape.varAnd(
            parents, toolbox, 0.9, 0.01, grammar, 1000, DEPTH, "eager", "list", 500
        )
    return ant.walks


def our_run(config, task, seed):
    search = make_search(config.algorithm, task, config, seed)
    while search.progress < 1:
        search.step()
    return search.simulations


def rate(run, seeds):
    started = time.process_time()
    return sum(map(run, seeds)) / (time.process_time() - started)


def our_rate(preset, changes, runs):
    config = load_config(preset, {"cache": 0, **changes})
    run = partial(our_run, config, config.make_task())
    run(0)  # compiles
    return median(rate(run, range(1, 1 + runs)) for _ in range(3))


def main():
    creator.create("Food", base.Fitness, weights=(1,))
    creator.create("Tree", gp.PrimitiveTree, fitness=creator.Food)
    creator.create("Genome", grape.Individual, fitness=creator.Food)
    peers = {"DEAP": rate(deap_run, [1, 2, 3]), "GRAPE": rate(grape_run, [1])}
    faster, slower = sorted(peers, key=peers.get, reverse=True)
    lean = partial(deap_run, lay_trail=lambda trail: [row[:] for row in trail])
    peers["DEAP, copying by slices"] = rate(lean, [1, 2, 3])
    like_grape = {
        "algorithm": "ge",
        "ge": {"population": POPULATION, "generations": GENERATIONS, "elites": 0},
        "genome": {"start": "codons", "length": 100, "wraps": 0, "max_depth": DEPTH},
        "selection.size": TOURNAMENT,
    }
    ge, geese = our_rate("paper/santa_fe", like_grape, 20), our_rate("santa_fe", LARGE_BROODS, 1)
    for work, ours, peer, target in (
        ("Santa Fe: breed, map and evaluate", ge, faster, TARGET),
        ("Santa Fe: the same, against the slower peer", ge, slower, None),
        ("Santa Fe: the same, against a leaner ant", ge, "DEAP, copying by slices", None),
        ("Santa Fe: GEESE agents, subtree operators", geese, faster, 200),
    ):
        compare(work, ours, "individuals/s", peers[peer], peer, target)


if __name__ == "__main__":
    main()
