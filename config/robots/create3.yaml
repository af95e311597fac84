# None of this was measured on a robot. "Estimate" marks what no source gives.
# It has no range sensor of a standard type, so its guard knows only the fence and the fleet.
radius: 0.164
max_speed: 0.306  # its documentation, with the safety features on
max_turn_rate: 1.9
track: 0.233
max_wheel_speed: 0.306  # estimate: its top speed
delay: 0.1  # estimate: odometry comes every 0.05 s, and commands cross a network link
max_acceleration: 0.9  # its documentation's wheel_accel_limit
max_turn_acceleration: 7.7  # the same, at each wheel
slip: 0.02  # estimate
pose_noise: 0.002  # estimate
heading_noise: 0.005  # estimate
