"""One module for each kind of plan. Each has `from_launch(arguments)`, which returns a Plan."""
