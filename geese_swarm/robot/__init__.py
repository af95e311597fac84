"""A robot's mind, without ROS."""
