"""Nodes that move messages to and from the rest. The only importer of rclpy."""
