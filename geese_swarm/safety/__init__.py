"""The guard, its arming and its senses. It imports no Numba, so that it starts at once."""
