"""One module for each command, or family of them. Heavy imports wait until a command runs."""
