# Four robots without a pose must find a patch of floor, and stay on it.
task:
  name: mission
  pose: none
  agents: 4
  ticks: 300  # 60 s
  width: 3
  height: 3
  sensors:
    proximity: {rays: 16, range: 0.5, noise: 0.01}
  zones:
    - {name: patch, circle: [0, 0, 0.7]}
  score:
    - {term: robot_ticks, zone: patch}
budget: 20000
prune: 2000
