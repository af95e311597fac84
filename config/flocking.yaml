# Boids that stay together, aligned and apart, from any start.
algorithm: ecce
task:
  name: boids
  behaviour: flocking
budget: 120000
genome: {length: 50, max_length: 120}
teams: {at_once: 32}  # enough work side by side for several threads
cce: {phantoms: 16}
swarm:
  ticks: 1800  # six episodes
