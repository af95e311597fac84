extends: paper/flocking
task:
  behaviour: avoidance
