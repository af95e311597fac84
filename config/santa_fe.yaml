# All the food, by any route.
task:
  name: santa_fe
  tie_break: none
budget: 100000
prune: 20000
cache_by: behaviour
genome: {length: 10, max_length: 20}
variation: {growth: 5, edits: 5, crossover: 0.05, drift: 0}
selection: {size: 5}
geese: {children: 25, scouting: 0, interaction: 0.15}
