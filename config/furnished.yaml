# The demo in a furnished room. The source lies on a random bearing, often behind a wall.
extends: demo
task:
  map: maps/furnished.yaml
  nest: [-0.2, 0]
  source_distance: 2.5
  ticks: 900
