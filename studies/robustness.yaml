title: Adaptation against a fixed champion
note: >
  Each run is a ROS swarm of the demo, in a world that differs from what its robots were told.
  The adapting robots start from random genomes. The others run a champion of the ideal world.
command: swarm
presets: demo
runs: 5
set: {swarm: {ticks: 9000, processes: 1}}
groups:
  delay:
    title: Late wheels
    sweep: {reality.delay: [0.2, 0.5]}
    rows: &rivals
      - {label: Adapting}
      - {label: Fixed champion, program: demo_champion.txt}
  loss:
    title: Lost signals, and a third of the genomes
    sweep: {reality.signal_loss: [0.5, 1]}
    set: {swarm.genome_loss: 0.33}
    rows: *rivals
  failures:
    title: A third of the robots fail
    set:
      swarm.events: [{tick: 3000, fail: [robot_2, robot_5, robot_8, robot_11]}]
    rows: *rivals
