"""`geese report`: replays, curves and champions of finished runs, in one offline page."""
