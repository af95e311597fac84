extends: paper/flocking
task:
  behaviour: cohesion
