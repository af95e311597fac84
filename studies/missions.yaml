title: Missions
note: The presets. Lower is better for coverage, and higher for the rest.
runs: 5
groups:
  missions:
    title: Champions of the four missions
    presets: [missions/aggregation, missions/shelter, missions/coverage, missions/cleaning]
