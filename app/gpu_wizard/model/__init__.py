"""The shared types, and the forms in which they are stored."""
