# AutoMoDe's foraging: trips from a black disc to the white nest, behind which the light stands.
extends: automode/aac
task:
  feels_load: false
  zones:
    - {name: source, circle: [0.75, 0, 0.15], colour: black, gives: food}
    - {name: source, circle: [-0.75, 0, 0.15], colour: black, gives: food}
    - {name: nest, box: [-1.3, -1.3, 1.3, -0.6], colour: white, takes: food}
  score:
    - {term: items, zone: nest}
