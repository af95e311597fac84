# Boids that stay together, aligned and apart, from any start.
algorithm: ecce
task:
  name: boids
  behaviour: flocking
budget: 120000
prune: 20000
genome: {length: 50, max_length: 120}
variation: {growth: 12, crossover: 0.3, drift: 0}
teams: {at_once: 32}  # enough work side by side for several threads
cce: {phantoms: 16}
swarm:
  ticks: 1800  # six episodes
