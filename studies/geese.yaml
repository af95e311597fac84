title: The GEESE paper, and the tuned presets
note: >
  Published figures are from the GEESE paper (GECCO 2018). Simulations are episodes that were
  really simulated in training; a program that an agent remembers costs none.
groups:
  santa_fe:
    title: Santa Fe with the paper's settings (Table 2, Figures 3 and 4)
    presets: paper/santa_fe
    runs: 50
    hit: 89
    rows:
      - {label: GE, algorithms: ge, published: {hit_rate: 0.06}}
      - {label: GEESE, published: {hit_rate: 0.57}}
      - label: GE at GEESE's budget
        algorithms: ge
        set: {budget: 50000, ge.generations: null}
      - label: Random search at GEESE's budget
        algorithms: random
        set: {budget: 50000, ge.generations: null}
      - label: GE
        algorithms: ge
        sweep: {selection.novelty: [novelty1, novelty2, novelty3]}
        published: {hit_rate: 0.26}
      - label: GEESE
        sweep: {selection.novelty: [novelty1, novelty2, novelty3]}
        published: {hit_rate: 0.58, held_out: 84.1, steps_min: 324}
  interaction:
    title: Santa Fe by interaction probability (Figure 6)
    presets: paper/santa_fe
    runs: 10
    hit: 89
    sweep: {geese.interaction: [0.2, 0.4, 0.6, 0.8, 0.99]}
  agents:
    title: Santa Fe by number of agents (Figure 7)
    presets: paper/santa_fe
    runs: 10
    hit: 89
    sweep: {geese.agents: [10, 25, 50, 100, 200]}
  foraging:
    title: Foraging with the paper's settings (section 4.2.5)
    presets: paper/foraging
    runs: 10
    rows:
      - {label: Hand-coded, program: ../config/programs/hand_coded.txt, published: {held_out: 77}}
      - {label: GE, algorithms: ge, published: {held_out: 56}}
      - {label: GEESE, published: {held_out: 83}}
      - label: GE at GEESE's budget
        algorithms: ge
        set: {budget: 40000, ge.generations: null}
        runs: 5
      - label: Random search at GEESE's budget
        algorithms: random
        set: {budget: 40000, ge.generations: null}
        runs: 5
      - label: GEESE with the printed grammar
        set: {task.grammar: foraging_paper.bnf}
        runs: 3
  tuned_santa_fe:
    title: The santa_fe preset
    presets: santa_fe
    hit: 89
    seed: 8000
    runs: 50
    algorithms: [geese, ge]
    sweep: {budget: [10000, 50000]}
  tuned_shortest:
    title: The santa_fe_shortest preset
    presets: santa_fe_shortest
    runs: 5
    hit: 89
  tuned_foraging:
    title: The foraging preset, with a quarter of its budget
    presets: foraging
    seed: 20000
    runs: 30
    algorithms: [geese, ge]
    set: {budget: 10000, prune: 0}
  tuned_demo:
    title: The demo preset, with a fifth of its budget
    presets: demo
    seed: 20000
    runs: 30
    algorithms: [geese, ge]
    set: {budget: 20000, prune: 0}
