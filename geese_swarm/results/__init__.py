"""Run folders, champions, bags, statistics and reports."""
