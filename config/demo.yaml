# The lab world: 12 robots the size of a TurtleBot3 Burger, in an arena of 6 x 6 m.
task:
  name: foraging
# Signalling needs a sender and a listener at once. Long genomes whose idle rules drift, and curious
# scouts with small broods, keep enough of them about for the two to meet.
genome: {length: 300, max_length: 300}
variation: {growth: 40, crossover: 0.1, edits: 1.5, drift: 20}
geese: {children: 5, scouting: 20, season: 120, rivals: 2, rounds: 2}
selection: {size: 4, curiosity: 0.25}
teams: {warm_up_by: ge, warm_up: 0.8}
prune: 20000
swarm:
  ticks: 6000
  generation_ticks: 30
  max_neighbours: 2
