extends: flocking
task:
  behaviour: avoidance
