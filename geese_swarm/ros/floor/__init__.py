"""What real robots need beside the robot node: their drivers' topics, and the operator's tools."""
