"""Operators and algorithms. They see a task only through `geese_swarm.core.task.Task`."""
