"""Finds out what is wrong with a set-up, and says how to fix it."""
