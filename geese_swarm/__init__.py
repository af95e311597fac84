"""A swarm of small robots that evolves its own behaviour, on board, on ROS 2."""
