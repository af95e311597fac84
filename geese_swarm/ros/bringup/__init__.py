"""Which nodes run in which processes, and what starts them."""
