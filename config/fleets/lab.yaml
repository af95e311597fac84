# Five TurtleBot3 Burgers on a floor of 5 x 5 m. Copy this file, and make it describe your lab.
config: demo
profile: turtlebot3_burger
pose: odometry

# Keeps each driver off the network. Start the drivers with `geese driver`: see docs/arming.md.
driver_domain: 101

# Metres, centred on [0, 0], where the nest is. Leave room between this fence and real walls.
arena: {width: 5, height: 5}

# Laid over the config, so that the food fits this floor.
settings:
  task: {nest_radius: 0.6, source_radius: 0.5, source_distance: 1.7}

# start: [x, y, heading in radians]
robots:
  - {name: ada, start: [0.5, 0.0, 0.0]}
  - {name: bix, start: [0.15, 0.48, 1.26]}
  - {name: cog, start: [-0.4, 0.29, 2.51]}
  - {name: dot, start: [-0.4, -0.29, -2.51]}
  - {name: eve, start: [0.15, -0.48, -1.26]}
