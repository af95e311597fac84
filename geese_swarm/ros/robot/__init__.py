"""The one robot node, and its parts: a clock, a program source and a drive."""
