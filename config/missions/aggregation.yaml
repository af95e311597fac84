# Twenty e-pucks must find the black disc, and gather on it. The white one is a decoy.
task:
  name: mission
  agents: 20
  ticks: 600  # 120 s
  robot_radius: 0.035
  max_speed: 0.12
  max_turn_rate: 4.5
  width: 2.5
  height: 2.5
  obstacles:
    - outside:
        [[1.25, 0.335], [0.915, 0.915], [0.335, 1.25], [-0.335, 1.25], [-0.915, 0.915], [-1.25, 0.335],
         [-1.25, -0.335], [-0.915, -0.915], [-0.335, -1.25], [0.335, -1.25], [0.915, -0.915], [1.25, -0.335]]
  neighbour_range: 0.5
  zones:
    - {name: black, circle: [0, 0.6, 0.3]}
    - {name: white, circle: [0, -0.6, 0.3]}
  score:
    - {term: robot_ticks, zone: black}
