extends: paper/flocking
task:
  behaviour: alignment
teams:
  goal: 1e-15  # no score is under 0, so later generations could not gain more than this
