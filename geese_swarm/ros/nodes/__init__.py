"""One module for each kind of process. Each has `start(container, arguments)`."""
