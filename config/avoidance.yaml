task:
  name: boids
  behaviour: avoidance
