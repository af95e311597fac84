# Eight robots bring crates from a yard to their nest. A crate moves only while three hold it.
task:
  name: mission
  agents: 8
  zones:
    - {name: nest, circle: [-1.8, 0, 0.7], known: true, takes: crate}
    - {name: yard, box: [0, -3, 3, 3]}
  items:
    - {name: crate, count: 8, zone: yard, holders: 3, refill: 0.1}
  score:
    - {term: items, zone: nest}
