"""Operators and algorithms. They see a task only through `geese_swarm.task.Task`."""
