# It has no range sensor of a standard type, so its guard knows only the fence and the fleet.
radius: 0.164
max_speed: 0.306
max_turn_rate: 1.9
odometry: {topic: odom, reliable: false}
