# Four TurtleBot3 Burgers, for Gazebo.
config: demo
profile: turtlebot3_burger
pose: mocap
arena: {width: 4, height: 4}
settings:
  task: {nest_radius: 0.5, source_radius: 0.5, source_distance: 1.3, ticks: 450}
robots:
  - {name: ada, start: [0.3, 0.0, 0.0]}
  - {name: bix, start: [0.0, 0.3, 1.57]}
  - {name: cog, start: [-0.3, 0.0, 3.14]}
  - {name: dot, start: [0.0, -0.3, -1.57]}
