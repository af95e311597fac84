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
budget: 40000
prune: 5000
genome: {length: 400, max_length: 400}
variation: {growth: 40, crossover: 0.1, edits: 1.5, drift: 20}
geese: {children: 5, scouting: 10, season: 60, rivals: 2, rounds: 3}
selection: {size: 4, curiosity: 0.2}
swarm: {generation_ticks: 20, max_neighbours: 2}
