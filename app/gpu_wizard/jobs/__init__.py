"""What a user can ask for: installing, verifying and packing."""
