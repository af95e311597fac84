# Six robots keep watch over two furnished rooms. A battery lasts for a minute of driving.
task:
  name: mission
  agents: 6
  ticks: 900  # 180 s
  map: ../maps/furnished.yaml
  zones:
    - {name: dock, circle: [0, 0, 0.6], known: true}
  battery: {ticks: 300, charger: dock}
  score:
    - {term: idleness}
  minimise: true
