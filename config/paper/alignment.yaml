extends: paper/flocking
task:
  behaviour: alignment
