"""Grids of runs: what a study file asks for, who runs it, and where the results are kept."""
