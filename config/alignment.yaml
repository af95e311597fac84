task:
  name: boids
  behaviour: alignment
