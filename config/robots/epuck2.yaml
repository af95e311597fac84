# None of this was measured on a robot. "Estimate" marks what no source gives.
# Its driver is for Foxy, and does not run on Jazzy or Kilted as it is: see docs/robots.md.
radius: 0.035
max_speed: 0.15
max_turn_rate: 5.3
track: 0.053  # estimate
max_wheel_speed: 0.15  # the driver's limit
delay: 0.064  # the driver's period
# Stepper motors: the driver sets no ramp.
slip: 0.02  # estimate
pose_noise: 0.001  # estimate
heading_noise: 0.005  # estimate
ranging:
  # The driver gives 0 between its sensors, and 0.035 where one sees nothing. What is near reads
  # below range_min, so it has no blind zone.
  - {topic: scan, type: LaserScan, at: [0, 0, 0], blind: 0, clear: [0, 0.035]}
