# All the food, by any route. Ties are left alone, so that the archives drift across plateaus.
task:
  name: santa_fe
  tie_break: none
budget: 250000
genome: {length: 20, max_length: 50}
variation: {growth: 6}
selection: {size: 2}
geese: {children: 200, archive: 100, niche: 4}
