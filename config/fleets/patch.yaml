# Four TurtleBot3 Burgers with no pose gather on a dark patch of floor, between real walls.
# Each has a downward light sensor that publishes /NAME/floor, from 0 for black to 1 for white.
config: missions/patch
profile: turtlebot3_burger
pose: none

# The walls, and the patch, are only described to the robots' model. Make them as your room is.
arena: {width: 3, height: 3}
settings:
  task: {zones: [{name: patch, circle: [0, 0, 0.7]}]}

inputs:
  on_patch: {topic: floor, type: std_msgs/Float32, field: data, below: 0.3}
outputs:
  stop: {topic: lamp, type: std_msgs/Bool}
robots: [{name: ada}, {name: bix}, {name: cog}, {name: dot}]
