"""Bodies, steering and the tick."""
