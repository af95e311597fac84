# Eight robots keep watch over two furnished rooms, with a dock in each. A battery lasts 40 s.
task:
  name: mission
  agents: 8
  map: ../maps/furnished.yaml
  zones:
    - {name: dock, circle: [-2, -0.4, 0.4], known: true}
    - {name: dock, circle: [2.2, 0, 0.4], known: true}
  battery: {ticks: 200, charger: dock, low: 0.5}
  score:
    - {term: idleness}
    - {term: stranded, weight: 2}
  minimise: true
