"""Changes an environment that is in use: whole or not at all, and losing nothing of its user's."""
