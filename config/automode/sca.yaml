# AutoMoDe's shelter with constrained access: a white shelter that is open towards the light.
extends: automode/aac
task:
  obstacles:
    - outside:
        [[1.229, 0.329], [0.9, 0.9], [0.329, 1.229], [-0.329, 1.229], [-0.9, 0.9], [-1.229, 0.329],
         [-1.229, -0.329], [-0.9, -0.9], [-0.329, -1.229], [0.329, -1.229], [0.9, -0.9], [1.229, -0.329]]
    - box: [-0.325, -0.122, 0.325, -0.078]
    - box: [-0.335, -0.122, -0.29, 0.072]
    - box: [0.29, -0.122, 0.335, 0.072]
  sensors: {light: {wall_height: 0.2}}
  lights: [{at: [0, 1.5], height: 0.4, intensity: 2}]
  zones:
    - {name: shelter, box: [-0.3, -0.075, 0.3, 0.075], colour: white}
    - {name: decoy, circle: [0.8, -0.1, 0.3], colour: black}
    - {name: decoy, circle: [-0.8, -0.1, 0.3], colour: black}
  score:
    - {term: robot_ticks, zone: shelter}
