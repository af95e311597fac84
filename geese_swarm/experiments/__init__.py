"""Runs without ROS, studies of many runs, and their statistics."""
