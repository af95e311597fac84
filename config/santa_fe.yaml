task:
  name: santa_fe
budget: 250000
genome: {length: 20, max_length: 60}
variation: {growth: 6}
geese: {children: 200, archive: 100, niche: 4}
