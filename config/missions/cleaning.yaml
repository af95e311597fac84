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
