# Section 4.2.4 of the GEESE paper, and its author's code where the paper is silent. Neither says
# how many neighbours a forager has: here, about four, met by distance.
extends: foraging
task: {grammar: foraging.bnf}
budget: 10000000  # the generations end a run
prune: 0
genome: {start: trees, length: 200, max_length: 500, max_codon: 1000, wraps: 10}
variation: {operators: linear, crossover: 0.9, mutation: 0.01, drift: 0}
selection: {method: tournament, size: 2, curiosity: 0}
geese:
  agents: 100
  generations: 50
  neighbourhood: distance
  range: 0.12
  in_turn: true
  children: null
  copies: false
  alone: false
  rounds: 0
  scouting: 0
ge: {population: 100, generations: 50}
