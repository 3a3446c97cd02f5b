"""One module for each command, with a function `run`. Only the one in use is imported."""
