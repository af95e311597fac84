extends: flocking
task:
  behaviour: alignment
budget: 30000
