# All the food, by any route. Ties are left alone, so that the archives drift across plateaus.
task:
  name: santa_fe
  tie_break: none
budget: 100000
cache_by: behaviour
genome: {length: 10, max_length: 20}
variation: {growth: 5, edits: 5, crossover: 0.05}
selection: {size: 5}
geese: {children: 25, archive: 100, niche: 2, interaction: 0.15}
