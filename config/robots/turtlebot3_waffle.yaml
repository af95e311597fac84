# None of this was measured on a robot. "Estimate" marks what no source gives.
radius: 0.238  # to the corners of its URDF's collision box
max_speed: 0.26  # the data sheet
max_turn_rate: 1.82
track: 0.287
max_wheel_speed: 0.26  # its servos ignore a goal over 330 units, at 1263.63 for each m/s
delay: 0.1  # estimate, as for the Burger
max_acceleration: 2.5  # the Burger's Nav2 settings; the driver itself sets no ramp
max_turn_acceleration: 7  # estimate: each wheel at 1 m/s2
slip: 0.02  # estimate
pose_noise: 0.002  # estimate
heading_noise: 0.005  # estimate
ranging:
  # An LDS-02, which sees the robot's own posts. The body is the URDF's box, and 0.02 m more.
  - {topic: scan, type: LaserScan, at: [-0.064, 0, 0], blind: 0.16, body: [-0.217, -0.153, 0.089, 0.153]}
