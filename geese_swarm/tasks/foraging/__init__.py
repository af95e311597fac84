"""Central-place foraging: find the source, and carry its food to the nest."""
