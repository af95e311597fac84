task:
  name: boids
  behaviour: cohesion
