"""Boids: rules that steer by what the neighbours do."""
