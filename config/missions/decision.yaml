# The robots must agree on the better of two sites. Which that is changes with each episode,
# and a robot's own impression of a site is wrong one time in five.
task:
  name: mission
  agents: 16
  ticks: 300  # 60 s
  width: 4
  height: 4
  zones:
    - {name: east, circle: [1.2, 0, 0.6], known: true}
    - {name: west, circle: [-1.2, 0, 0.6], known: true}
  opinions: {sites: [east, west], qualities: [0.8, 0.2], range: 0.8}
  score:
    - {term: agreement}
