# The lab world: 12 robots the size of a TurtleBot3 Burger, in an arena of 6 x 6 m.
task:
  name: foraging
  grammar: foraging_short.bnf
# Signalling needs a sender and a listener at once. Long genomes whose idle rules drift, and curious
# scouts, keep enough of them about for the two to meet.
genome: {length: 300, max_length: 300}
selection: {curiosity: 0.25}
geese: {scouting: 20}  # longer trips between races find better programs
teams: {warm_up_by: ge, warm_up: 0.8}
budget: 100000
prune: 20000
