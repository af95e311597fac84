"""Run folders, champions, checkpoints and bags."""
