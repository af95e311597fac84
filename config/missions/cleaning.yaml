# Twelve TurtleBot3 Burgers clear the litter from a room of 6 x 6 m. They know where the bin is.
task:
  name: mission
  obstacles:
    - box: [-3, 0.9, -0.6, 1.1]
    - box: [0.8, -2, 1.6, -0.8]
  item_range: 0.8
  zones:
    - {name: bin, circle: [1.5, 1.5, 0.7], known: true, takes: litter}
  items:
    - {name: litter, count: 80}
  score:
    - {term: items, zone: bin}
budget: 12000
prune: 2000
genome: {length: 200, max_length: 200}
variation: {growth: 40, crossover: 0.1, edits: 1.5, drift: 20}
geese: {children: 5, scouting: 10, season: 60, rivals: 2, rounds: 3}
selection: {size: 4}
swarm: {generation_ticks: 20, max_neighbours: 2}
