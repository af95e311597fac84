# All the food in the fewest steps. Evolution is rewarded for every meal that comes earlier.
extends: santa_fe
task: {tie_break: steps, haste: 1}
budget: 1500000
genome: {max_length: 400}
