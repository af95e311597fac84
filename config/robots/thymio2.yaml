radius: 0.08
max_speed: 0.17
max_turn_rate: 3.7
odometry: {topic: odom, reliable: true}
# Not proximity/laser: the driver fills it with the shortest range where the way is clear.
ranging:
  - {topic: proximity/left, type: Range, at: [0.063, 0.049, 0.663]}
  - {topic: proximity/center_left, type: Range, at: [0.076, 0.026, 0.332]}
  - {topic: proximity/center, type: Range, at: [0.08, 0, 0]}
  - {topic: proximity/center_right, type: Range, at: [0.076, -0.026, -0.332]}
  - {topic: proximity/right, type: Range, at: [0.063, -0.049, -0.663]}
  - {topic: proximity/rear_left, type: Range, at: [-0.03, 0.03, 3.142]}
  - {topic: proximity/rear_right, type: Range, at: [-0.03, -0.03, 3.142]}
