# AutoMoDe's aggregation with ambient cues. Twenty e-pucks without a pose must gather on the black
# disc. The white one is a decoy, and the light tells the two apart.
task:
  name: mission
  grammar: chocolate.bnf
  transitions: automode
  pose: none
  agents: 20
  ticks: 1200
  period: 0.1
  robot_radius: 0.035
  track: 0.053
  max_speed: 0.12
  max_turn_rate: 4.528
  wheel_noise: 0.05
  sensors:
    proximity:
      rays: 8
      range: 0.05
      blind: 0.001
      first: 0.19635
      taken_as: &ring [0.2967, 0.8727, 1.5708, 2.618, -2.618, -1.5708, -0.8727, -0.2967]
    ground: {}
    light: {bearings: *ring, robot_height: 0.076, wall_height: 0.08}
    neighbours: {range: 0.7, loss: 0.85}
  width: 2.452
  height: 2.452
  obstacles:
    - outside:
        [[1.229, 0.329], [0.9, 0.9], [0.329, 1.229], [-0.329, 1.229], [-0.9, 0.9], [-1.229, 0.329],
         [-1.229, -0.329], [-0.9, -0.9], [-0.329, -1.229], [0.329, -1.229], [0.9, -0.9], [1.229, -0.329]]
  lights: [{at: [0, -1.25], height: 0.75, intensity: 5}]
  zones:
    - {name: black, circle: [0, 0.6, 0.3], colour: black}
    - {name: white, circle: [0, -0.6, 0.3], colour: white}
  score:
    - {term: robot_ticks, zone: black}
# With the episodes that choose the champion, that is AutoMoDe's 50,000.
budget: 47000
prune: 0
geese: {rounds: 3}  # its episodes differ widely
