# The e-pucks must spread over the floor. One that ends on a forbidden disc does not count.
extends: missions/aggregation
task:
  zones:
    - {name: forbidden, circle: [0, 0.6, 0.3]}
    - {name: forbidden, circle: [-0.52, -0.3, 0.3]}
    - {name: forbidden, circle: [0.52, -0.3, 0.3]}
  score:
    - {term: coverage, outside: forbidden}
  minimise: true
