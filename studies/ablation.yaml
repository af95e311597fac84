title: What each mechanism of the search is worth
note: Each row changes one thing from the first. Champions are not pruned. Higher is better.
runs: 30
seed: 5000
set: {prune: 0, genome: {length: 300, max_length: 300}}
groups:
  foraging:
    presets: foraging
    set: {budget: 10000}
    rows: &rows
      - {label: All, set: {selection.curiosity: 0.25}}
      - {label: No curiosity, set: {selection.curiosity: 0}}
      - {label: No drift, set: {selection.curiosity: 0.25, variation.drift: 0}}
      - {label: No scouts, set: {geese.scouting: 0}}
  demo:
    presets: demo
    set: {budget: 12000}
    rows: *rows
  aggregation:
    presets: missions/aggregation
    set: {budget: 6000}
    rows: *rows
  cleaning:
    presets: missions/cleaning
    set: {budget: 6000}
    rows: *rows
  paper_grammar:
    presets: demo
    set: {budget: 12000, task.grammar: foraging.bnf}
    rows: *rows
