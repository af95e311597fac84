title: Grammar-based cooperative learning (Samarasinghe et al., 2021)
note: >
  Every run trains on one fixed start, as the paper's did, so its figures stand beside "training".
  Lower is better.
runs: 15
groups:
  alignment:
    title: "Tables 2 and 3, Figure 16: alignment"
    presets: paper/alignment
    algorithms: [tl, cce, ecce]
    published:
      train: [0.0093, 0.0461, 0.0054]
      train_sd: [0.0095, 0.0139, 0.0021]
      train_min: [0.0004, 0.0234, 0.0026]
      train_max: [0.0338, 0.0763, 0.0108]
  avoidance:
    title: "Tables 2 and 3, Figure 16: avoidance"
    presets: paper/avoidance
    algorithms: [tl, cce, ecce]
    published:
      train: [0.0601, 0.0422, 7.1794e-16]
      train_sd: [0.0354, 0.0208, 1.2677e-15]
      train_min: [0.0244, 6.6613e-16, 0]
      train_max: [0.1218, 0.0731, 4.774e-15]
  cohesion:
    title: "Tables 2 and 3, Figure 16: cohesion"
    presets: paper/cohesion
    algorithms: [tl, cce, ecce]
    published:
      train: [0.139, 0.1722, 0.0829]
      train_sd: [0.0224, 0.012, 0.0067]
      train_min: [0.089, 0.1591, 0.0665]
      train_max: [0.1793, 0.2054, 0.097]
  flocking:
    title: "Tables 2 and 3, Figure 16: flocking"
    presets: paper/flocking
    algorithms: [tl, cce, ecce]
    published:
      train: [0.2168, 0.2702, 0.2291]
      train_sd: [0.0302, 0.0115, 0.0185]
      train_min: [0.1697, 0.2518, 0.1934]
      train_max: [0.2648, 0.2902, 0.2611]
  homogeneous:
    title: "Figures 11 and 16: one program for all, beside the teams"
    presets: &all [paper/alignment, paper/avoidance, paper/cohesion, paper/flocking]
    algorithms: [homogeneous, tl, ecce]
  baselines:
    title: "Figure 12: GE, GP and PSO after 100 generations"
    note: A generation of GE has 2 children, and one of GP or PSO about 30.
    presets: *all
    algorithms: [homogeneous, gp, pso]
    set: {teams.generations: 100}
  equal_budgets:
    title: GE, GP and PSO with at most 1,000 simulations each
    presets: *all
    set: {budget: 1000}
    rows:
      - {label: GE, algorithms: homogeneous, set: {teams.generations: null}}
      - {label: GP, algorithms: gp}
      - {label: PSO, algorithms: pso}
  boids:
    title: "Figures 13 and 14: score, time and memory against the number of boids"
    presets: paper/flocking
    algorithms: [tl, cce, ecce]
    sweep: {task.agents: [10, 20, 30, 50]}
    runs: 5
  phantoms:
    title: "Figure 15: the number of phantoms"
    presets: paper/flocking
    algorithms: ecce
    sweep: {cce.phantoms: [2, 3, 5, 10]}
  readings:
    title: When a representative is replaced
    presets: paper/flocking
    algorithms: ecce
    runs: 5
    rows:
      - sweep: {cce.forgetting: [0, 0.02, 1]}
      - set: {cce.update: together}
