# The lab world: 12 robots the size of a TurtleBot3 Burger, in an arena of 6 x 6 m.
task:
  name: foraging
# Signalling needs a sender and a listener at once. Long genomes, several edits a child and scouts
# that drift keep enough idle rules about for the two to meet.
genome: {length: 300, max_length: 300}
variation: {growth: 40, crossover: 0.1, edits: 2.5}
# The archive keeps the best program for each number of states in use, so that the states which
# pay off only together are not bred out first.
geese: {children: 24, archive: 5, archive_by: repertoire, scouting: 4, rivals: 1, rounds: 4}
selection: {size: 2}
teams: {warm_up_by: ge, warm_up: 0.7}
prune: 20000
swarm:
  ticks: 6000
  generation_ticks: 20
  max_neighbours: 2
