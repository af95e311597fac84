"""The things that a mission can have, each in one module."""
