# Table 1 of the GEESE paper, and its author's code where the paper is silent.
task:
  name: santa_fe
  grammar: santa_fe_paper.bnf
  tie_break: none
budget: 10000000  # the generations end a run
prune: 0
genome: {start: trees, length: 200, max_length: 500, max_codon: 1000, wraps: 10, max_depth: 14}
variation: {operators: linear, crossover: 0.9, mutation: 0.01, drift: 0}
selection: {method: tournament, size: 2}
geese:
  agents: 100
  generations: 50
  interaction: 0.85
  in_turn: true
  children: null
  copies: false
  alone: false
  rounds: 0
  scouting: 0
ge: {population: 100, generations: 50}
