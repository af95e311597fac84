"""A robot's process without ROS: its controller, gossip and checkpoint."""
