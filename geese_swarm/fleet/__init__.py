"""The laptop's side of a real fleet, without ROS."""
