# None of this was measured on a robot. "Estimate" marks what no source gives.
# Its driver goes up to Galactic, and does not run on Jazzy or Kilted as it is: see docs/robots.md.
radius: 0.08  # estimate, as are the places of the sensors
max_speed: 0.17
max_turn_rate: 3.7
track: 0.092  # estimate, from its two top speeds
max_wheel_speed: 0.17
delay: 0.15  # estimate: commands and odometry both pass through Aseba's events
max_acceleration: 1.0  # estimate
max_turn_acceleration: 20  # estimate: each wheel at 1 m/s2
slip: 0.05  # estimate: the driver has a calibration for each motor, since they differ
pose_noise: 0.002  # estimate
heading_noise: 0.01  # estimate
ranging:
# Not proximity/laser: the driver fills it with the shortest range where the way is clear.
# These read -1 where it is, and their shortest range for all that is nearer.
  - {topic: proximity/left, type: Range, at: [0.063, 0.049, 0.663], blind: 0, clear: [-1]}
  - {topic: proximity/center_left, type: Range, at: [0.076, 0.026, 0.332], blind: 0, clear: [-1]}
  - {topic: proximity/center, type: Range, at: [0.08, 0, 0], blind: 0, clear: [-1]}
  - {topic: proximity/center_right, type: Range, at: [0.076, -0.026, -0.332], blind: 0, clear: [-1]}
  - {topic: proximity/right, type: Range, at: [0.063, -0.049, -0.663], blind: 0, clear: [-1]}
  - {topic: proximity/rear_left, type: Range, at: [-0.03, 0.03, 3.142], blind: 0, clear: [-1]}
  - {topic: proximity/rear_right, type: Range, at: [-0.03, -0.03, 3.142], blind: 0, clear: [-1]}
