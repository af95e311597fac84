# None of this was measured on a robot. "Estimate" marks what no source gives.
radius: 0.124  # to the corners of its URDF's collision box
max_speed: 0.22  # the data sheet
max_turn_rate: 2.84
track: 0.16
max_wheel_speed: 0.209  # its servos ignore a goal over 265 units, at 1263.63 for each m/s
delay: 0.1  # estimate: the driver reads the board every 0.05 s, and the motors answer in as much
max_acceleration: 2.5  # its Nav2 settings; the driver itself sets no ramp
max_turn_acceleration: 12  # estimate: each wheel at 1 m/s2
slip: 0.02  # estimate
pose_noise: 0.002  # estimate
heading_noise: 0.005  # estimate
ranging:
  # An LDS-02, whose driver gives a range_min of 0. An LDS-01 is blind to 0.12 m.
  - {topic: scan, type: LaserScan, at: [-0.032, 0, 0], blind: 0.16}
