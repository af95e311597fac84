# Intruders run at the nest from all sides. It takes three robots at once to drive one off.
task:
  name: mission
  agents: 9
  ticks: 400  # 80 s
  zones:
    - {name: nest, circle: [0, 0, 1.4], known: true}
  intruders:
    target: nest
    distance: 2.9
    every: 2  # seconds
    speed: 0.2
    fears: 3
    fear_range: 0.6
    sight: 1.5
  score:
    - {term: repelled}
