# Twelve robots build a wall round their nest, which hands out bricks, and keep its door free.
task:
  name: mission
  ticks: 400  # 80 s
  zones:
    - {name: nest, circle: [0, 0, 0.3], known: true, gives: brick}
    - {name: door, box: [0.9, -0.5, 2.1, 0.5], known: true}
  blocks:
    item: brick
    plan: [[1.6, 1.6], [-1.6, 1.6], [-1.6, -1.6], [1.6, -1.6], [1.6, 1.6]]
    door: door
  score:
    - {term: blocks}
    - {term: blocks, zone: door, weight: -4}
