# Eight robots build a wall round their nest, with bricks that lie about, and keep its door free.
task:
  name: mission
  agents: 8
  ticks: 400  # 80 s
  zones:
    - {name: nest, circle: [0, 0, 0.5], known: true}
    - {name: door, box: [0.9, -0.5, 1.9, 0.5]}
  items:
    - {name: brick, count: 60}
  blocks:
    item: brick
    plan: [[1.4, 1.4], [-1.4, 1.4], [-1.4, -1.4], [1.4, -1.4], [1.4, 1.4]]
    door: door
  score:
    - {term: blocks}
    - {term: blocks, zone: door, weight: -4}
