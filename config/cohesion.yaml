extends: flocking
task:
  behaviour: cohesion
budget: 20000
