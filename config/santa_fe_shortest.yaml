# All the food in the fewest steps. Evolution is rewarded for every meal that comes earlier.
task: {name: santa_fe, tie_break: steps, haste: 1}
budget: 1500000
prune: 20000
genome: {length: 20, max_length: 400}
variation: {growth: 6, crossover: 0.3, drift: 0}
selection: {size: 2}
geese: {children: 200, scouting: 0}
