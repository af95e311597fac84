# Parcels must get from a store to a dock, and a bog lies on the straight way.
task:
  name: mission
  agents: 8
  zones:
    - {name: dock, circle: [-2.2, 0, 0.6], known: true, takes: parcel}
    - {name: store, circle: [2.2, 0, 0.6], known: true, gives: parcel}
    - {name: bog, box: [-0.8, -0.7, 0.8, 0.7]}
  mud: {zone: bog, speed: 0.2}
  score:
    - {term: items, zone: dock}
budget: 5000
