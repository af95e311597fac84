radius: 0.22
max_speed: 0.26
max_turn_rate: 1.82
speed_step: 0.01
odometry: {topic: odom, reliable: true}
ranging:
  - {topic: scan, type: LaserScan, at: [-0.064, 0, 0], reliable: false}
