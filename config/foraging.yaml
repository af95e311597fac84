# The paper world: 100 point agents, and lengths in the paper's own units.
task:
  name: foraging
  grammar: foraging_short.bnf
  agents: 100
  ticks: 284
  period: 1
  width: 1000
  height: 1000
  edge: reflect
  max_speed: 10
  nest_radius: 50
  source_distance: 350
  source_radius: 30
  food: 100
  signal_range: 30
  cue_size: 20
  cue_ticks: 30
swarm:
  ticks: 2840
  genome_range: 300
selection: {curiosity: 0.25}
budget: 40000
prune: 30000
