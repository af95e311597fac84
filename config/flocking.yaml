task:
  name: boids
  behaviour: flocking
