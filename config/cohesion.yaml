extends: flocking
task:
  behaviour: cohesion
