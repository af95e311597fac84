title: Adaptation against a fixed champion
note: >
  Each run is a ROS swarm of six robots, in a world that differs from what they were told. The
  adapting robots start from random genomes. The others run a champion of the ideal world, and still
  correct their steering.
command: swarm
presets: demo
runs: 4
set: {task.agents: 6, swarm: {ticks: 6000, processes: 1, timeout: 600}}
groups:
  delay:
    title: Late wheels
    sweep: {reality.delay: [0, 0.4]}
    rows: &rivals
      - {label: Adapting}
      - {label: Fixed champion, program: robustness_champion.txt}
  loss:
    title: No signals, and a third of the genomes lost
    set: {reality.signal_loss: 1, swarm.genome_loss: 0.33}
    rows: *rivals
  failures:
    title: A third of the robots fail
    set:
      swarm.events: [{tick: 1800, fail: [robot_2, robot_5]}]
    rows: *rivals
