"""A swarm of small robots that evolves its own behaviour, on board, on ROS 2."""

__version__ = "0.2.0"
