extends: flocking
task:
  behaviour: alignment
budget: 20000
