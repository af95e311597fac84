radius: 0.105
max_speed: 0.22
max_turn_rate: 2.84
speed_step: 0.01
odometry: {topic: odom, reliable: true}
ranging:
  - {topic: scan, type: LaserScan, at: [-0.032, 0, 0], reliable: false}
