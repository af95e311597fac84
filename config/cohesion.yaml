extends: flocking
task:
  behaviour: cohesion
budget: 30000
