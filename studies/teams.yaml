title: Teams that work from any start
note: The default presets. Lower is better for boids, and higher for foraging.
runs: 5
groups:
  boids:
    title: Boids
    presets: [alignment, avoidance, cohesion, flocking]
    algorithms: [ecce, tl]
  others:
    title: Boids, by the other algorithms
    presets: [alignment, avoidance, cohesion, flocking]
    algorithms: [cce, homogeneous, geese]
  foraging:
    title: Foraging teams in the lab world
    presets: demo
    algorithms: [tl, ecce]
    seed: 8000
