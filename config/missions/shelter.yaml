# The e-pucks must find a shelter that is open on one side only, and crowd into it.
extends: missions/aggregation
task:
  obstacles:
    - outside:
        [[1.25, 0.335], [0.915, 0.915], [0.335, 1.25], [-0.335, 1.25], [-0.915, 0.915], [-1.25, 0.335],
         [-1.25, -0.335], [-0.915, -0.915], [-0.335, -1.25], [0.335, -1.25], [0.915, -0.915], [1.25, -0.335]]
    - box: [-0.35, -0.125, 0.35, -0.075]
    - box: [-0.35, -0.075, -0.3, 0.075]
    - box: [0.3, -0.075, 0.35, 0.075]
  zones:
    - {name: shelter, box: [-0.3, -0.075, 0.3, 0.075]}
  score:
    - {term: robot_ticks, zone: shelter}
