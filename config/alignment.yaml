extends: flocking
task:
  behaviour: alignment
