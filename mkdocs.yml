# The manual. `make docs` builds it in site/.
site_name: geese_swarm
strict: true
use_directory_urls: false  # so that it opens from the disk
theme:
  name: mkdocs
  navigation_depth: 3
  highlightjs: false  # it would be fetched from the internet
hooks: [docs/hooks/reference.py, docs/hooks/layout.py]
exclude_docs: |
  *.py
  __pycache__/
validation: {absolute_links: warn, unrecognized_links: warn, anchors: warn, omitted_files: warn}

# A pattern stands for the pages that match it, and are not listed by name.
nav:
  - Home: index.md
  - Tutorials:
      - tutorials/*.md
  - How-to:
      - install.md
      - simulation.md
      - rooms.md
      - sensors.md
      - reality.md
      - report.md
      - explain.md
      - studies.md
      - compare.md
      - teams.md
      - parts.md
      - tasks.md
      - "*.md"
  - Real robots:
      - deployment.md
      - gazebo.md
      - real_senses.md
      - odometry.md
      - robots.md
      - arming.md
      - safety.md
  - Reference:
      - commands.md
      - settings.md
      - missions.md
      - vocabulary.md
      - fleet.md
      - topics.md
      - runs.md
      - grammars.md
      - geese.md
      - api.md
      - architecture.md
  - Tasks:
      - foraging.md
      - santa_fe.md
      - boids.md
      - missions/*.md
  - Results:
      - results/*.md
