# Six TurtleBot3 Burgers that flock. The other behaviours are `alignment`, `avoidance` and `cohesion`.
config: flocking
profile: turtlebot3_burger
pose: mocap
arena: {width: 4, height: 4}
settings:
  task: {period: 0.2, ticks: 150}
  budget: 60000
robots:
  - {name: ada, start: [1.2, 0.4, 2.0]}
  - {name: bix, start: [0.1, 1.3, -0.4]}
  - {name: cog, start: [-1.1, 0.9, -1.9]}
  - {name: dot, start: [-0.9, -0.7, 0.7]}
  - {name: eve, start: [0.0, -0.1, 3.0]}
  - {name: fay, start: [0.9, -1.2, -2.6]}
