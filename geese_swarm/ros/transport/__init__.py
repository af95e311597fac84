"""Messages, qualities of service, the network, and the process that holds nodes."""
