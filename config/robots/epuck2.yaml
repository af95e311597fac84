radius: 0.035
max_speed: 0.15
max_turn_rate: 5.3
odometry: {topic: odom, reliable: true}
ranging:
  - {topic: scan, type: LaserScan, at: [0, 0, 0]}
