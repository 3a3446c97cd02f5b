"""Resolves, fills, activates, proves and removes any environment."""
