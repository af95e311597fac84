extends: flocking
task:
  behaviour: avoidance
budget: 40000
