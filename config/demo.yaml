task:
  name: foraging
