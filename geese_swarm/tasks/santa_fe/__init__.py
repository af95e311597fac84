"""The artificial ant, on the Santa Fe trail or any other."""
