# The lab world: 12 robots the size of a TurtleBot3 Burger, in an arena of 6 x 6 m.
task:
  name: foraging
# Signalling needs a sender and a listener at once. Long genomes, several edits a child and little
# mixing keep enough idle rules about for the two to meet.
genome: {length: 300, max_length: 300}
variation: {growth: 40, crossover: 0.1, edits: 2.5}
geese: {copies: false}
prune: 20000
swarm:
  ticks: 6000
  generation_ticks: 30
  max_neighbours: 2
