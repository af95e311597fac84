# All the food, by any route. Ties are left alone, so that the archives drift across plateaus.
task:
  name: santa_fe
  tie_break: none
budget: 250000
cache_by: behaviour
genome: {length: 10, max_length: 50}
variation: {growth: 12, edits: 3, crossover: 0.05}
selection: {size: 4}
geese: {children: 64, archive: 100, niche: 3, interaction: 0.4}
