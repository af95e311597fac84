# Six Burgers clear the litter from two rooms. The spare bin counts for half as much as the other.
task:
  name: mission
  agents: 6
  obstacles:  # a wall with a door at each end
    - box: [0, -3, 0.2, -2.4]
    - box: [0, -1.2, 0.2, 1.2]
    - box: [0, 2.4, 0.2, 3]
  item_range: 0.8
  zones:
    - {name: bin, circle: [1.2, 1.6, 0.6], known: true, takes: litter}
    - {name: spare, circle: [2, -1.8, 0.6], known: true, takes: litter}
  items:
    - {name: litter, count: 80}
  score:
    - {term: items, zone: bin}
    - {term: items, zone: spare, weight: 0.5}
