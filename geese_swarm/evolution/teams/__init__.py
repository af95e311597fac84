"""Central algorithms for mixed teams, and their baselines."""
