extends: flocking
task:
  behaviour: avoidance
budget: 30000
