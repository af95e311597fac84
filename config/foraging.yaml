extends: paper/foraging
