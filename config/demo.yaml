# The lab world: 12 robots the size of a TurtleBot3 Burger, in an arena of 6 x 6 m.
task:
  name: foraging
genome: {length: 120, max_length: 220}
variation: {growth: 40}
prune: 5000
swarm:
  ticks: 7200
  generation_ticks: 40
  max_neighbours: 3
