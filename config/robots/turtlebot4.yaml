# The Standard, with its stock bringup for Jazzy. For a Lite, put the lidar at [0.004, 0, 1.571].
# None of this was measured on a robot. "Estimate" marks what no source gives.
radius: 0.171  # estimate: a little more than its Create 3's
max_speed: 0.306  # speeds, track and accelerations are those of create3.yaml
max_turn_rate: 1.9
track: 0.233
max_wheel_speed: 0.306
delay: 0.15  # estimate: commands also pass through create3_republisher
max_acceleration: 0.9
max_turn_acceleration: 7.7
slip: 0.02  # estimate
pose_noise: 0.002  # estimate
heading_noise: 0.005  # estimate
# Its bringup starts teleop_twist_joy on cmd_vel, and a guard shares its topic with no other node.
command_topic: cmd_vel_unstamped
command_type: Twist
ranging:
  # From its URDF: an RPLidar that is turned by 90 degrees, and sees the four posts of the tower.
  - {topic: scan, type: LaserScan, at: [-0.04, 0, 1.571], body: [-0.09, -0.13, 0.045, 0.13]}
