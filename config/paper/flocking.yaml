# Table 1 of Samarasinghe et al. (2021): one fixed start, and no racing, warm-up or pruning.
algorithm: ecce
task:
  name: boids
  behaviour: flocking
budget: 100000000  # generations end the run
prune: 0
genome: {length: 100, max_length: 100, max_codon: 255, wraps: 50}
variation: {growth: 12, crossover: 0.3, drift: 0}  # for the other encoding and algorithms
teams:
  generations: 1000
  population: 30
  tournament: 5
  encoding: rotation
  mutation: 0.5
  warm_up: 0
  episodes: 1
  renewal: null
  race: false
cce:
  phantoms: 5
gp: {crossover: 1, edits: 2}  # as for GE: every child is crossed, and half of them mutate
